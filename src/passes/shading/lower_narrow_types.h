// Holds values of 8 and 16 bits in 32.
#pragma once

#include "ir/module.h"

namespace wavekiln::passes {

/// Afterwards i8 and i16 are i32, extended by their sign; u8, u16 and the bits of f16 and bf16 are
/// u32. For `converts_f16` see `ShadingOptions`. Takes scalar arithmetic, with no narrow memory or
/// parameters, after `widen_half_arithmetic`, `lower_bit_operations` and `guard_arithmetic`.
void lower_narrow_types(ir::Module& module, bool converts_f16);

}  // namespace wavekiln::passes
