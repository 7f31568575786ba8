// The vectoriser: turns code for one thread into code for a vector of them.
#pragma once

#include <functional>

#include "ir/builder.h"
#include "simd/lengths.h"
#include "simd/target.h"

namespace wavekiln::simd {

/// Builds one thread's code from its u32 lane and its element of each vector, and gives its
/// results.
using LaneBody = std::function<ir::Values(ir::ValueId lane, const ir::Values& elements)>;

/// Emits lane-level code that does what `body` builds in each of `width` lanes, a power of two from
/// 2 to 64, and gives a vector for each result.
///
/// `body` may build anything of the thread level but a thread's own coordinates, shared variables
/// and what only graphics has. The lanes are one subgroup, `return` ends a lane, and a barrier
/// becomes `suspend`. Values from outside are the same in all lanes, and nothing more is known of
/// them: compute inside what makes an index a multiple of the width.
ir::Values vectorize(ir::Builder& builder, const Target& target, std::uint32_t width,
                     const ir::Values& vectors, const LaneBody& body, const Lengths& lengths = {});

}  // namespace wavekiln::simd
