// Tile kernels on Metal: products go to SIMD-group matrices where the GPU has them.
#pragma once

#include <wavekiln/device_info.h>

#include "ir/module.h"

namespace wavekiln::metal {

/// Leaves a thread-level kernel alone. `group_per_trip` is as for `tile::lower_generic`.
void lower_tiles(ir::Module& module, const DeviceInfo& device, bool group_per_trip);

MmaSchedule tile_schedule(const DeviceInfo& device, DType type, const MmaProblem& problem);

}  // namespace wavekiln::metal
