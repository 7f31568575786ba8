// From a lane-level module to machine code. LLVM tidies loops, selects instructions and allocates
// registers; it vectorises nothing.
#pragma once

#include <string>

#include "ir/module.h"
#include "jit/generator.h"
#include "jit/interface.h"

namespace wavekiln::jit {

/// Gives an object file or assembly text. `name` is that of its one function, of the type `Entry`.
Object generate(const ir::Module& module, const Machine& machine, const std::string& name,
                LLVMCodeGenFileType kind);

}  // namespace wavekiln::jit
