// Lists and opens devices, and generates SPIR-V without one.
#include <map>
#include <mutex>

#include "backends/backends.h"
#include "backends/vulkan/device.h"
#include "backends/vulkan/export.h"
#include "support/error.h"

namespace wavekiln::vulkan {
namespace {

std::string generate(ir::Module module, const DeviceInfo& device) {
  const SpirvOptions options{.subgroup_size = device.subgroup_size,
                             .max_shared_bytes = device.max_shared_bytes};
  const std::vector<std::uint32_t> words = export_module(std::move(module), options, {}).words;
  return {reinterpret_cast<const char*>(words.data()), std::span(words).size_bytes()};
}

class Backend : public hal::Backend {
 public:
  std::vector<DeviceInfo> list_devices() override {
    std::vector<DeviceInfo> devices;
    for (Adapter& adapter : find_adapters(*instance())) {
      const std::scoped_lock lock(mutex_);
      tile_units_[{adapter.info.name, adapter.info.driver}] = std::move(adapter.tile_units);
      devices.push_back(std::move(adapter.info));
    }
    return devices;
  }

  std::unique_ptr<hal::Device> open(std::size_t index, const DeviceInfo& info) override {
    std::vector<Adapter> adapters = find_adapters(*instance());
    if (index >= adapters.size() || adapters[index].info.name != info.name) {
      fail(ErrorCode::unavailable, "{} is no longer there; list the devices again", info.name);
    }
    adapters[index].info = info;
    return open_device(instance(), std::move(adapters[index]));
  }

  std::optional<MmaSchedule> mma_schedule(const DeviceInfo& device, DType type,
                                          const MmaProblem& problem) override {
    const std::scoped_lock lock(mutex_);
    const auto listed = tile_units_.find({device.name, device.driver});
    if (listed == tile_units_.end()) return tile_schedule(device, {}, type, problem);
    return tile_schedule(device, listed->second, type, problem);
  }

  std::optional<hal::CodeGenerator> code_generator() override {
    return hal::CodeGenerator{described_device({}), generate};
  }

  std::optional<hal::SpirvExporter> spirv_exporter() override {
    return hal::SpirvExporter{described_device, export_module};
  }

 private:
  /// Kept, because starting the drivers is slow. A failure is not: the next call tries again.
  std::shared_ptr<const Instance> instance() {
    const std::scoped_lock lock(mutex_);
    if (!instance_) instance_ = std::make_shared<Instance>();
    return instance_;
  }

  std::mutex mutex_;
  std::shared_ptr<const Instance> instance_;
  /// Of the devices that were listed, by name and driver.
  std::map<std::pair<std::string, std::string>, TileUnits> tile_units_;
};

}  // namespace
}  // namespace wavekiln::vulkan

wavekiln::hal::Backend& wavekiln::backends::vulkan() {
  // Never destroyed: at exit, the driver's own destructors may already have run.
  static auto* const backend = new wavekiln::vulkan::Backend;
  return *backend;
}
