// Lane-level arithmetic that processors do slowly, written with what they do fast.
#pragma once

#include "ir/module.h"
#include "simd/target.h"

namespace wavekiln::simd {

/// Rewrites divisions, minima and maxima, and changes no result. Run it after `guard_arithmetic`.
void cheapen_arithmetic(ir::Module& module, const Target& target);

/// The product of two f32 is exact in f64, so only a rare second rounding tells this from a true
/// fma, for which each lane would have to call the C library.
void widen_fma(ir::Module& module);

}  // namespace wavekiln::simd
