// Bounds on f32 values, found in one walk. Nothing is known of what constructs carry or give.
#pragma once

#include <optional>

#include "ir/module.h"

namespace wavekiln::passes {

/// Holds for a scalar, or for each element of a vector. The bounds may be infinite.
struct FloatRange {
  double low = 0;
  double high = 0;
};

/// A value without a range may be a NaN.
using FloatRanges = ir::ValueMap<std::optional<FloatRange>>;

FloatRanges find_float_ranges(const ir::Module& module);

}  // namespace wavekiln::passes
