// The tile lowering for any device: threads, registers and shared memory, or where there are no
// barriers a thread for each element.
#pragma once

#include <wavekiln/device_info.h>

#include "ir/module.h"

namespace wavekiln::tile {

/// Takes a tile kernel to the thread level and sets its workgroup size. Any number of workgroups
/// along x runs it rightly: each takes every group_count-th trip of the `distribute` loop.
/// With `group_per_trip` there must be exactly one for each trip, and the kernel has no such loop:
/// a vendor's compiler would move the arithmetic of rare paths out of it, into registers.
void lower_generic(ir::Module& module, const DeviceInfo& device, bool group_per_trip = false);

/// Tile sides that suit `lower_generic` on this device.
MmaSchedule generic_mma_schedule(const DeviceInfo& device, DType type, const MmaProblem& problem);

}  // namespace wavekiln::tile
