// Products of 8-bit floats for a target that multiplies none.
#pragma once

#include "ir/module.h"

namespace wavekiln::passes {

/// Converts such factors to `type`, a wider float, ahead of their product.
void widen_float8_factors(ir::Module& module, DType type);

}  // namespace wavekiln::passes
