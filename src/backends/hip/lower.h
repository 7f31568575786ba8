// From a kernel as the runtime hands it over to HIP source.
#pragma once

#include <wavekiln/device_info.h>

#include "emit/hip/source.h"

namespace wavekiln::hip {

/// After the module's parameters the kernel takes the six of `passes::offset_groups`.
emit::CudaSource lower(ir::Module module, const DeviceInfo& device);

}  // namespace wavekiln::hip
