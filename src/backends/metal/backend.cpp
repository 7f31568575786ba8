// Lists and opens devices, and generates MSL without one.
#include "backends/backends.h"
#include "backends/metal/device.h"
#include "backends/metal/tiles.h"
#include "support/error.h"

namespace wavekiln::metal {
namespace {

struct Found {
  Object device;
  Hardware hardware;
};

/// Throws `unavailable` rather than give none.
std::vector<Found> usable_devices(const Api& api) {
  const Pool pool(api.objc);
  std::vector<Found> usable;
  std::string reason = "Metal finds no device; a virtual machine may have been given no GPU";
  for (Object& device : api.devices()) {
    Hardware hardware = inspect(api, device.get());
    if (const std::string_view lack = shortcoming(hardware); !lack.empty()) {
      reason = text("{} cannot be used: {}", hardware.name, lack);
    } else {
      usable.push_back({std::move(device), std::move(hardware)});
    }
  }
  if (usable.empty()) throw_error(ErrorCode::unavailable, reason);
  return usable;
}

std::string generate(ir::Module module, const DeviceInfo& device) {
  lower_tiles(module, device, /*group_per_trip=*/false);
  return emit::print_msl(std::move(module), target_for(typical_hardware())).text;
}

class Backend : public hal::Backend {
 public:
  std::vector<DeviceInfo> list_devices() override {
    const Api api;
    std::vector<DeviceInfo> devices;
    for (const Found& found : usable_devices(api)) devices.push_back(describe(found.hardware));
    return devices;
  }

  std::unique_ptr<hal::Device> open(std::size_t index, const DeviceInfo& info) override {
    Gpu gpu{.api = std::make_unique<const Api>(), .info = info};
    {
      // They must go while the functions that release them are still there.
      std::vector<Found> found = usable_devices(*gpu.api);
      if (index >= found.size() || found[index].hardware.name != info.name) {
        fail(ErrorCode::unavailable, "{} is no longer there; list the devices again", info.name);
      }
      gpu.device = std::move(found[index].device);
      gpu.hardware = std::move(found[index].hardware);
    }
    return open_device(std::move(gpu));
  }

  std::optional<MmaSchedule> mma_schedule(const DeviceInfo& device, DType type,
                                          const MmaProblem& problem) override {
    return tile_schedule(device, type, problem);
  }

  std::optional<hal::CodeGenerator> code_generator() override {
    return hal::CodeGenerator{describe(typical_hardware()), generate};
  }
};

}  // namespace
}  // namespace wavekiln::metal

wavekiln::hal::Backend& wavekiln::backends::metal() {
  static wavekiln::metal::Backend backend;
  return backend;
}
