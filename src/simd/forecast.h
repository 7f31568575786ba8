// Follows an index in scalar code. Most indices that `find_shapes` calls varying are still a base
// plus constant offsets whenever a few scalars are as usual: a row starts on a multiple of the
// block that it is divided by, or no vector straddles its end. Testing those scalars costs far less
// than computing the index in every lane.
#pragma once

#include "simd/lanes.h"

namespace wavekiln::simd {

/// If `holds`, the index is `base` plus its offset in every lane that is on, wrapping.
struct Forecast {
  ir::ValueId base = ir::no_value;
  Offsets offsets;                   ///< One for each lane, the first 0. They are small.
  ir::ValueId holds = ir::no_value;  ///< No value if that is proved.
};

/// Emits the scalar code for a 32-bit `index`. Where there is no forecast, that code is dead.
std::optional<Forecast> forecast(Lanes& lanes, ir::ValueId index, const Mask& mask);

/// Emits `index` as a vector once more, for where a forecast has failed. The first copy may then be
/// dead, and has to be removed before the two are merged.
ir::ValueId recompute(const Lanes& lanes, ir::ValueId index);

}  // namespace wavekiln::simd
