// Keeps the meaning of float arithmetic on drivers that may assume that it is real arithmetic.
#pragma once

#include <functional>

#include "ir/module.h"

namespace wavekiln::passes {

/// Afterwards a NaN is told by its bits, and not by comparing it with itself, and
/// no result of a float `min` or `max` counts if an operand is a NaN.
void guard_nans(ir::Module& module);

/// Gives a u32 parameter that is always 0. A float whose bits have been xored with it is unknown to
/// the driver.
using HiddenZero = std::function<ir::ValueId()>;

/// Hides each float sum that goes into another, and each product or quotient that goes into
/// another, a factor `x + 1`, and one side of `x - x` and `x / x`. A plain run of `fma`, as in a
/// dot product, is left alone.
void hide_groupings(ir::Module& module, const HiddenZero& zero);

/// Hides the outcome, and any constant operand, of each comparison that may meet a NaN. A driver
/// would take `a < b ? a : b` for a minimum, `!(a < b)` for `a >= b` and `0 < abs(a)` for `a != 0`.
void hide_comparisons(ir::Module& module, const HiddenZero& zero);

/// Hides the f32 constants that are infinite, NaN, denormal or -0, and a 0 in arithmetic.
void hide_special_constants(ir::Module& module, const HiddenZero& zero);

}  // namespace wavekiln::passes
