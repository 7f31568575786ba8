// The fpga back end: each kernel becomes a circuit, which Verilator simulates.
#include "backends/backends.h"
#include "backends/fpga/address_space.h"
#include "backends/fpga/device.h"
#include "backends/fpga/program.h"
#include "backends/fpga/verilator.h"

namespace wavekiln::fpga {
namespace {

DeviceInfo describe() {
  // Workgroups are only counters, so their limits are those that other devices have.
  DeviceInfo info{.name = "Circuits simulated by Verilator",
                  .architecture = "AXI4, 128 bits",
                  .kind = DeviceKind::simulator,
                  .compute_units = 1,
                  .memory_bytes = std::uint64_t{1} << 30,
                  .max_group_threads = 1024,
                  .max_group_size = {1024, 1024, 64},
                  .capabilities = {.barriers = false, .reports = false},
                  .vendor = "Wavekiln"};
  info.max_buffer_bytes = info.memory_bytes - AddressSpace::page;
  for (int type = 0; type <= static_cast<int>(DType::f64); ++type) {
    info.types.push_back(static_cast<DType>(type));
  }
  return info;
}

class Backend final : public hal::Backend {
 public:
  std::vector<DeviceInfo> list_devices() override {
    require_verilator();
    return {describe()};
  }

  std::unique_ptr<hal::Device> open(std::size_t /*index*/, const DeviceInfo& info) override {
    return make_device(info, bus_options_from_environment());
  }

  std::optional<hal::CodeGenerator> code_generator() override {
    return hal::CodeGenerator{describe(), [](ir::Module module, const DeviceInfo& device) {
                                return make_verilog(std::move(module), device).text;
                              }};
  }
};

}  // namespace
}  // namespace wavekiln::fpga

wavekiln::hal::Backend& wavekiln::backends::fpga() {
  // Never destroyed: a device may be opened from the destructor of a user's static object.
  static hal::Backend* const backend = new fpga::Backend;
  return *backend;
}
