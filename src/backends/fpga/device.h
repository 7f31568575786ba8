// An open device: memory at addresses that circuits reach, and a queue whose clock counts cycles.
#pragma once

#include "backends/fpga/bus.h"
#include "hal/device.h"

namespace wavekiln::fpga {

/// The clock at which events tell the time. It is a convention: synthesis gives a circuit's own.
inline constexpr double cycles_a_second = 100e6;

std::unique_ptr<hal::Device> make_device(const DeviceInfo& info, const BusOptions& options);

}  // namespace wavekiln::fpga
