// An open WebGPU device.
#pragma once

#include "backends/webgpu/gpu.h"
#include "hal/device.h"

namespace wavekiln::webgpu {

std::unique_ptr<hal::Device> open_device(std::unique_ptr<Gpu> gpu, const Adapter& adapter,
                                         const DeviceInfo& info);

}  // namespace wavekiln::webgpu
