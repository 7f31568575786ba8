// The whole way from a kernel to lane-level code that a machine's compiler can take one for one.
#pragma once

#include "ir/module.h"
#include "simd/lengths.h"
#include "simd/target.h"

namespace wavekiln::simd {

struct Options {
  Target target;
  /// Whether a buffer that the kernel writes may also be another of its arguments. Tile code that
  /// need not allow for it streams from loads to stores.
  bool buffers_overlap = true;
  Lengths lengths{};  ///< Only for the thread level.
};

/// Takes a simplified compute kernel of the tile or thread level. One run of the result is one
/// workgroup.
void lower(ir::Module& module, const Options& options);

}  // namespace wavekiln::simd
