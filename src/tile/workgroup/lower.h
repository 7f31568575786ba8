// The tile lowering for VK_NV_cooperative_matrix2, whose matrices are a whole workgroup's. The
// driver then decides how factors travel.
#pragma once

#include "tile/subgroup/lower.h"

namespace wavekiln::tile {

struct WorkgroupUnits {
  /// By the threads of a workgroup. A product's sides may be any multiples of a unit's.
  std::vector<std::pair<std::uint32_t, MatrixUnit>> units;
  std::uint32_t longest_side = 0;
};

/// Like `lower_generic`, for a kernel that adds products of loaded tiles in loops, and stores maps
/// of those sums. For any other it gives false, and leaves the module alone. The code takes
/// no matrix that is empty or whose rows overlap.
bool lower_workgroup(ir::Module& module, const DeviceInfo& device, const WorkgroupUnits& offered,
                     bool group_per_trip);

}  // namespace wavekiln::tile
