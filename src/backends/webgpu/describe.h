// What an adapter means to the runtime, and to the printer of WGSL.
#pragma once

#include "backends/webgpu/gpu.h"
#include "emit/wgsl/source.h"

namespace wavekiln::webgpu {

DeviceInfo describe(const Adapter& adapter);

/// Leaves `converts_f16` off, since only the open device can show it.
emit::WgslTarget target_for(const Adapter& adapter);

}  // namespace wavekiln::webgpu
