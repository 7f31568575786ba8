// Lists and opens devices, and generates WGSL without one.
#include "backends/backends.h"
#include "backends/webgpu/describe.h"
#include "backends/webgpu/device.h"
#include "support/error.h"
#include "tile/generic/lower.h"

namespace wavekiln::webgpu {
namespace {

/// What every browser with WebGPU offers.
Adapter least_adapter() {
  return {.name = "any WebGPU device", .kind = DeviceKind::integrated_gpu};
}

std::string generate(ir::Module module, const DeviceInfo& device) {
  if (module.level == ir::Level::tile) tile::lower_generic(module, device);
  return emit::print_wgsl(std::move(module), target_for(least_adapter())).text;
}

class Backend : public hal::Backend {
 public:
  std::vector<DeviceInfo> list_devices() override {
    std::vector<DeviceInfo> devices;
    for (const Adapter& adapter : find_adapters()) devices.push_back(describe(adapter));
    return devices;
  }

  std::unique_ptr<hal::Device> open(std::size_t index, const DeviceInfo& info) override {
    const std::vector<Adapter> adapters = find_adapters();
    if (index >= adapters.size() || adapters[index].name != info.name) {
      fail(ErrorCode::unavailable, "{} is no longer there; list the devices again", info.name);
    }
    return open_device(open_gpu(index), adapters[index], info);
  }

  std::optional<hal::CodeGenerator> code_generator() override {
    return hal::CodeGenerator{describe(least_adapter()), generate};
  }
};

}  // namespace
}  // namespace wavekiln::webgpu

wavekiln::hal::Backend& wavekiln::backends::webgpu() {
  static wavekiln::webgpu::Backend backend;
  return backend;
}
