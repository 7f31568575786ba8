// The devices that a spec stands for, each opened only when it is wanted.
#pragma once

#include <wavekiln/device.h>

namespace wavekiln::runtime {

struct DeviceSource {
  std::string name;
  std::function<Device()> open;  ///< A device that was lost is opened afresh.
  /// If the last source has it, it gives those that follow. That may load further drivers.
  std::function<std::vector<DeviceSource>()> find_more{};
};

/// In order of preference. With neither a spec nor WAVEKILN_DEVICE: every device but the simulator,
/// or the simulator if it is alone, of which only the best is found at once.
std::vector<DeviceSource> device_sources(std::string_view spec);

}  // namespace wavekiln::runtime
