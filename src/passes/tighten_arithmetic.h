// Rewrites what shaders have under the same name as the IR, but with a weaker promise.
#pragma once

#include "ir/module.h"

namespace wavekiln::passes {

/// Afterwards there is no signed `remainder`, no `rsqrt`, `rint` or `trunc` of f64, and no NaN in a
/// subgroup's minimum or maximum. Run it after `guard_arithmetic`.
void tighten_arithmetic(ir::Module& module);

}  // namespace wavekiln::passes
