#include "backends/fpga/fixture.h"

#include <cmath>
#include <set>

#include "backends/fpga/device.h"
#include "backends/fpga/program.h"
#include "hal/forwarding.h"
#include "runtime/device_state.h"
#include "runtime/registry.h"
#include "support/host.h"
#include "support/process.h"

namespace wavekiln::fpga {
namespace {

class Linting final : public hal::ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;

  std::unique_ptr<hal::Program> compile(ir::Module module) override {
    static std::set<std::string> seen;
    const auto [verilog, is_new] = seen.insert(make_verilog(module, device_info()).text);
    if (is_new) {
      const ScratchFolder folder;
      const std::string file = folder.write("wavekiln_kernel.v", *verilog);
      // A warning makes it fail, which throws.
      run_program({find_program(environment("WAVEKILN_VERILATOR").value_or("verilator")).value(),
                   "--lint-only", "-Wall", file});
    }
    return ForwardingDevice::compile(std::move(module));
  }
};

}  // namespace

void Fpga::SetUp() {
  const std::string expected = "," + environment("WAVEKILN_EXPECT").value_or("") + ",";
  if (expected.find(",fpga,") == std::string::npos && !is_available("fpga")) {
    GTEST_SKIP() << "Verilator or g++ is missing";
  }
}

DeviceInfo device_info() { return runtime::list_devices(runtime::find_backend("fpga"))[0].info; }

std::unique_ptr<hal::Device> open_insides(const BusOptions& options) {
  return std::make_unique<Linting>(make_device(device_info(), options));
}

Device open(const BusOptions& options) {
  return Device(std::make_shared<detail::DeviceState>(device_info(), open_insides(options)));
}

std::int64_t cycles_of(const Device& device, const std::function<void()>& work) {
  const Queue queue(device);
  const Event start = queue.mark();
  queue.run(work);
  return std::llround(queue.mark().seconds_since(start) * 100e6);
}

}  // namespace wavekiln::fpga
