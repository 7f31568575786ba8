// A circuit that a thread can enter on every cycle.
#pragma once

#include "emit/verilog/graph.h"
#include "emit/verilog/source.h"

namespace wavekiln::emit::verilog {

/// Takes the graph that `predicate` gives for `module`.
std::string write_pipeline(const ir::Module& module, const Options& options, const Graph& graph);

}  // namespace wavekiln::emit::verilog
