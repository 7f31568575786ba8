// A circuit that runs one thread at a time, with one unit of each kind.
#pragma once

#include "emit/verilog/source.h"

namespace wavekiln::emit::verilog {

std::string write_state_machine(const ir::Module& module, const Options& options);

}  // namespace wavekiln::emit::verilog
