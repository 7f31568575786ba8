// Holds 64-bit integers in pairs of words.
#pragma once

#include "ir/module.h"

namespace wavekiln::passes {

/// Afterwards each i64 or u64 is two elements of a vector of u32, the low word first; a u64 remains
/// only around an f64's `bitcast`, as `ShadingOptions::f64` says. Takes scalar arithmetic, with no
/// 64-bit memory, indices, parameters or builtins, after `lower_bit_operations`, `guard_arithmetic`
/// and `lower_narrow_types`.
void lower_wide_integers(ir::Module& module);

}  // namespace wavekiln::passes
