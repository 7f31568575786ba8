// Writes what a device does to the trace file.
#pragma once

#include "hal/device.h"
#include "support/trace_file.h"

namespace wavekiln::runtime {

/// `device` itself unless WAVEKILN_TRACE is set.
std::unique_ptr<hal::Device> traced_if_wanted(std::unique_ptr<hal::Device> device,
                                              const DeviceInfo& info);

}  // namespace wavekiln::runtime
