// From the thread level to the lane level.
#pragma once

#include "ir/module.h"
#include "simd/lengths.h"
#include "simd/target.h"

namespace wavekiln::simd {

/// Makes a compute kernel's threads the lanes of vectors, and a workgroup a loop over those. Throws
/// `unsupported` for what only graphics has.
void lower_threads(ir::Module& module, const Target& target, const Lengths& lengths);

}  // namespace wavekiln::simd
