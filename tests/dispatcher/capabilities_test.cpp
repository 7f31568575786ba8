// A dispatcher over devices of which one cannot do everything.
#include <wavekiln/wavekiln.h>

#include "dispatcher/faulty_device.h"
#include "limited_simulator.h"
#include "throws.h"

namespace wavekiln {
namespace {

using testing::ElementsAre;

const Kernel increment{"increment", [](Span<int> x) { x[global_id().x] += 1; }};
const Kernel count{"count", [](Span<int> x) { atomic_add(x[0], 1); }};

const runtime::DeviceSource lone{"lone", [] { return test::limited_simulator("lone"); }};
const runtime::DeviceSource small{"small", [] { return test::limited_simulator("small"); }};

Dispatcher over(const std::vector<runtime::DeviceSource>& sources, DispatcherOptions options = {}) {
  return Dispatcher(std::make_shared<detail::DispatcherState>(sources, std::move(options)));
}

TEST(Capabilities, AKernelThatOneDeviceRulesOutMovesToTheNextWithTheWorkSoFar) {
  std::vector<std::string> events;
  const Dispatcher dispatcher =
      over({lone, small},
           {.on_event = [&](const DispatchEvent& event) { events.push_back(describe(event)); }});
  const ManagedBuffer<int> x = dispatcher.checkpointed(std::array{0, 10});
  dispatcher.launch(increment, Groups{1, 2}, x);
  EXPECT_EQ(dispatcher.device_info().id, "lone");
  dispatcher.launch(count, Groups{1, 5}, x);
  EXPECT_EQ(dispatcher.device_info().id, "small");
  EXPECT_THAT(x.download(), ElementsAre(6, 11));
  EXPECT_THAT(events, ElementsAre(testing::ContainsRegex(
                          "from lone to small.*capabilities_test.cpp:.*has no atomics")));
}

TEST(Capabilities, WithNoOtherDeviceTheRefusalIsThrownAndTheWorkGoesOn) {
  const Dispatcher dispatcher = over({lone}, {.on_event = [](const DispatchEvent&) {}});
  const ManagedBuffer<int> x = dispatcher.checkpointed(std::array{0});
  dispatcher.launch(increment, Groups{1, 1}, x);
  EXPECT_TRUE(throws(ErrorCode::unsupported, "has no atomics",
                     [&] { dispatcher.launch(count, Groups{1, 5}, x); }));
  EXPECT_THAT(x.download(), ElementsAre(1));
}

/// Replays have bounds checks, where the device can report.
TEST(Capabilities, ADeviceWithoutReportsTakesOverFromALostOne) {
  // The simulator itself would check without adding anything to the kernel.
  const auto open = [] {
    DeviceInfo info = test::limited_simulator("lone").info();
    info.kind = DeviceKind::software;
    return test::device_over(backends::simulated().open(0, info), info);
  };
  const auto open_once = [opened = std::make_shared<bool>()] {
    if (std::exchange(*opened, true)) throw Error(ErrorCode::unavailable, "it is unplugged");
    return test::limited_simulator("small");
  };
  const Dispatcher dispatcher =
      over({{"small", open_once}, {"lone", open}}, {.on_event = [](const DispatchEvent&) {}});
  const ManagedBuffer<int> x = dispatcher.checkpointed(std::array{0, 10});
  dispatcher.launch(increment, Groups{1, 2}, x);
  dispatcher.prepare([](const Device& device) {
    if (device.info().id == "small") simulate_device_loss(device);
  });
  EXPECT_THAT(x.download(), ElementsAre(1, 11));
  EXPECT_EQ(dispatcher.device_info().id, "lone");
}

}  // namespace
}  // namespace wavekiln
