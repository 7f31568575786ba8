// The tile sides that suit a matrix product on a CPU.
#pragma once

#include <wavekiln/device_info.h>

#include "simd/target.h"
#include "support/processor.h"

namespace wavekiln::simd {

MmaSchedule mma_schedule(const Target& target, const CacheSizes& caches, std::uint32_t threads,
                         DType type, const MmaProblem& problem);

}  // namespace wavekiln::simd
