// Runs what `lower_for_shading` makes of a kernel on the interpreter.
#pragma once

#include "passes/shading/lower_for_shading.h"
#include "random/kernels/random_kernel.h"

namespace wavekiln::test {

/// Lowers `module`, checks that only what the pass promises is left, and runs it on `buffers`. A
/// scalar's entry there holds its words, the low one first.
Buffers run_lowered(ir::Module module, const passes::ShadingOptions& options,
                    const ir::Size3& groups, Buffers buffers);

}  // namespace wavekiln::test
