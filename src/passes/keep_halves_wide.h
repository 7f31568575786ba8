// Saves the conversions around each step of f16 arithmetic, on a processor that has none.
#pragma once

#include "ir/module.h"

namespace wavekiln::passes {

/// Afterwards what f16 arithmetic gives stays in f32, through constructs and a thread's own arrays,
/// and is rounded only where its bits are needed. That changes results, which Vulkan allows a
/// shader without `NoContraction` ("a different number of rounding steps") and our own language
/// does not. Takes optimised code of the thread level, and leaves work for `simplify`.
void keep_halves_wide(ir::Module& module);

}  // namespace wavekiln::passes
