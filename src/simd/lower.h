// The whole way from a kernel to lane-level code that a machine's compiler can take one for one.
#pragma once

#include "ir/module.h"
#include "simd/lengths.h"
#include "simd/overlap.h"
#include "simd/target.h"

namespace wavekiln::simd {

struct Options {
  Target target;
  Overlap overlap = Overlap::any;  ///< Only for the tile level.
  Lengths lengths{};               ///< Only for the thread level.
};

/// Takes a simplified compute kernel of the tile or thread level. One run of the result is one
/// workgroup.
void lower(ir::Module& module, const Options& options);

}  // namespace wavekiln::simd
