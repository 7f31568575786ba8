// From the tile level straight to the lane level, with no threads in between.
#pragma once

#include "ir/module.h"
#include "simd/overlap.h"
#include "simd/target.h"

namespace wavekiln::simd {

/// Any number of workgroups along x runs the result rightly: each takes every group_count-th trip
/// of the `distribute` loop.
void lower_tiles(ir::Module& module, const Target& target, Overlap overlap);

}  // namespace wavekiln::simd
