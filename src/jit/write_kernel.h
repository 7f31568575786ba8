// Translates a lane-level module to LLVM's IR, one instruction for one.
#pragma once

#include <llvm-c/Types.h>

#include "ir/module.h"
#include "jit/generator.h"

namespace wavekiln::jit {

/// Adds a function of the type `Entry` to `output`, and gives the bytes of scratch memory that it
/// needs.
std::uint64_t write_kernel(const ir::Module& module, const std::string& name,
                           const Machine& machine, LLVMModuleRef output);

}  // namespace wavekiln::jit
