// The tile lowering for NVIDIA's Hopper: products on the tensor cores, fed by the copy engine.
#pragma once

#include <wavekiln/device_info.h>

#include <optional>

#include "ir/module.h"

namespace wavekiln::tile {

/// Like `lower_generic`, but best launched with only as many workgroups as the device holds at
/// once. Gives false, and changes nothing, for a kernel that has no product for this lowering or
/// that does not fit in registers and shared memory.
bool lower_hopper(ir::Module& module, const DeviceInfo& device);

/// Nothing for a type that `lower_hopper` does not multiply.
std::optional<MmaSchedule> hopper_mma_schedule(const DeviceInfo& device, DType type,
                                               const MmaProblem& problem);

}  // namespace wavekiln::tile
