// The checks of `wavekiln selftest` on a simulated device with the fault that FAULT names.
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "cli/selftest/checks/checks.h"
#include "hal/forwarding.h"
#include "limited_simulator.h"
#include "support/error.h"
#include "support/host.h"

namespace {

using namespace wavekiln;

bool has_fault(std::string_view name) { return environment("FAULT") == name; }

class FaultyQueue final : public hal::ForwardingQueue {
 public:
  using ForwardingQueue::ForwardingQueue;

  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override {
    if (has_fault("crash")) {
      std::fputs("the driver's last words", stderr);
      std::raise(SIGKILL);
    }
    while (has_fault("hang")) pause();
    if (has_fault("gossip")) fail(ErrorCode::device_failure, "{}", *environment("GOSSIP"));
    if (!has_fault("idle")) ForwardingQueue::launch(program, groups, arguments);
  }
  void read(hal::Place from, std::span<std::byte> to) override {
    ForwardingQueue::read(from, to);
    if (has_fault("bit")) to.back() ^= std::byte{0x40};
  }
};

class FaultyDevice final : public hal::ForwardingDevice {
 public:
  using ForwardingDevice::ForwardingDevice;
  ~FaultyDevice() override {
    if (has_fault("closing")) std::raise(SIGKILL);
  }

  hal::Queue& queue() override { return queue_; }

 private:
  FaultyQueue queue_{ForwardingDevice::queue()};
};

Device open_faulty() {
  if (has_fault("opening")) std::raise(SIGKILL);
  if (has_fault("limits")) return test::limited_simulator("lone");
  runtime::ListedDevice listed = runtime::list_devices(runtime::find_backend("simulated"))[0];
  listed.info.uuid = "a-card-of-one's-own";
  listed.info.driver = environment("GOSSIP").value_or("");
  return Device(std::make_shared<detail::DeviceState>(
      listed.info, std::make_unique<FaultyDevice>(listed.backend->open(0, listed.info))));
}

}  // namespace

int main(int argc, char** argv) { return cli::run_checks({argv + 1, argv + argc}, open_faulty); }
