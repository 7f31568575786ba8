// The tile lowerings for tensor cores that a subgroup drives: PTX's mma.sync, and Vulkan's
// cooperative matrices.
#pragma once

#include <wavekiln/device_info.h>

#include <optional>

#include "ir/module.h"

namespace wavekiln::tile {

/// One instruction, which adds an m-by-k times a k-by-n block to a sum. f32 factors stand for tf32.
struct MatrixUnit {
  DType factor{};
  DType sum{};
  std::uint32_t m = 0;
  std::uint32_t n = 0;
  std::uint32_t k = 0;
};

/// What a device has for products of matrices.
struct MatrixUnits {
  std::vector<MatrixUnit> units;  ///< The preferred first.
  /// For mma.sync, the compute capability, such as 86. It is 0 for cooperative matrices.
  std::uint32_t capability = 0;
};

/// Empty before sm_75.
MatrixUnits warp_units(std::uint32_t capability);

/// Like `lower_generic`. Gives false, and leaves the module alone, if no product suits the units or
/// the kernel does not fit the device that way.
bool lower_subgroup(ir::Module& module, const DeviceInfo& device, const MatrixUnits& offered,
                    bool group_per_trip);

/// Tile sides that suit `lower_subgroup`; nothing for a type that the units do not multiply.
std::optional<MmaSchedule> subgroup_mma_schedule(const DeviceInfo& device,
                                                 const MatrixUnits& offered, DType type,
                                                 const MmaProblem& problem);

}  // namespace wavekiln::tile
