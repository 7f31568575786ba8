// Holds what a kernel needs against what a device has, so that no back end must.
#pragma once

#include <wavekiln/device_info.h>

#include "ir/module.h"

namespace wavekiln::runtime {

/// Throws `limit_exceeded` for a workgroup that the device cannot run.
ir::Size3 checked_group_size(std::string_view kernel, const Extent& size, const DeviceInfo& device);

/// Throws `limit_exceeded` for more buffers than one kernel may use.
void check_buffer_count(const ir::Module& module, const DeviceInfo& device);

/// That too, and for too much shared memory. Throws `unsupported` for what the device's
/// capabilities rule out, and for an element type that it lacks, naming a device that has it.
/// Only a back end can tell whether writes are scattered.
void check_requirements(const ir::Module& module, const DeviceInfo& device);

}  // namespace wavekiln::runtime
