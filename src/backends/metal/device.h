// An open Metal device.
#pragma once

#include "backends/metal/gpu.h"
#include "hal/device.h"

namespace wavekiln::metal {

std::unique_ptr<hal::Device> open_device(Gpu gpu);

}  // namespace wavekiln::metal
