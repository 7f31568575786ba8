// An open HIP device.
#pragma once

#include "backends/hip/compiler.h"
#include "hal/device.h"

namespace wavekiln::hip {

/// The runtime and the compiler must outlive it.
std::unique_ptr<hal::Device> open_device(const Runtime& runtime, const Compiler& compiler,
                                         int ordinal, const DeviceInfo& info);

}  // namespace wavekiln::hip
