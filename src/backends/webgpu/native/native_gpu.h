// `Gpu` through webgpu.h.
#pragma once

#include "backends/webgpu/gpu.h"
#include "backends/webgpu/native/library.h"

namespace wavekiln::webgpu {

std::unique_ptr<Gpu> open_native_gpu(const Library& library, abi::Adapter adapter,
                                     std::string name);

}  // namespace wavekiln::webgpu
