// Writes instructions that a target lacks as simpler ones.
#pragma once

#include "ir/module.h"

namespace wavekiln::passes {

/// Afterwards arithmetic takes only scalars, so each element is folded and guarded on its own.
void scalarize(ir::Module& module);

/// Afterwards there is no `bit_count`, `leading_zeros` or `bit_reverse`. They must be of u32.
void expand_bit_operations(ir::Module& module);

/// Afterwards each `fma` is a product and a sum.
void expand_fma(ir::Module& module);

}  // namespace wavekiln::passes
