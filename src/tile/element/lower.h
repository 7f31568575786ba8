// The tile lowering for devices without barriers: each element that is stored has a thread of its
// own, which works out alone all that this element depends on.
#pragma once

#include <wavekiln/device_info.h>

#include "ir/module.h"

namespace wavekiln::tile {

/// What `lower_generic` does on such a device. Throws
/// `unsupported`, with the line, for what takes threads that work together.
void lower_to_elements(ir::Module& module, const DeviceInfo& device, bool group_per_trip);

}  // namespace wavekiln::tile
