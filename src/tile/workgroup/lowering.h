// Only sums are ever held. Every other tile is a recipe, which a product or a store follows.
#pragma once

#include "tile/generic/thread_lowering.h"

namespace wavekiln::tile::workgroup {

struct Plan {
  std::uint32_t threads = 0;
  ir::ValueMap<bool> held;  ///< From `isolate_sums`.
  /// The sum that a tile is, or is a map of.
  ir::ValueMap<ir::ValueId> sum_in;
  bool has_f16_sums = false;  ///< The device has such matrices at the sides of the kernel's sums.
};

/// Takes the module to the thread level.
void lower_to_matrices(ir::Module& module, const DeviceInfo& device, const Plan& plan,
                       bool group_per_trip);

}  // namespace wavekiln::tile::workgroup
