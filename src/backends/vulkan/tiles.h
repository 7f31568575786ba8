// The choice of tile lowering, from the cooperative matrices that a driver lists.
#pragma once

#include "backends/vulkan/instance.h"
#include "tile/workgroup/lower.h"

namespace wavekiln::vulkan {

struct Adapter;

struct TileUnits {
  tile::MatrixUnits subgroup;
  tile::WorkgroupUnits workgroup;
};

/// Those that the adapter's features let us use.
TileUnits find_tile_units(const Instance& instance, const Adapter& adapter);

/// Takes a tile kernel to the thread level by the first lowering that suits it: a subgroup's
/// matrices, a workgroup's, or ordinary threads. WAVEKILN_VULKAN_TILES names the first to try.
/// `group_per_trip` is as for `tile::lower_generic`.
void lower_tiles(ir::Module& module, const DeviceInfo& device, const TileUnits& units,
                 bool group_per_trip);
MmaSchedule tile_schedule(const DeviceInfo& device, const TileUnits& units, DType type,
                          const MmaProblem& problem);

}  // namespace wavekiln::vulkan
