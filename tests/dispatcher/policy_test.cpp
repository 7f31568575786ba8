// When a dispatcher retries, moves, returns and gives up, and what it refuses.
#include <wavekiln/wavekiln.h>

#include <thread>

#include "dispatcher/faulty_device.h"
#include "throws.h"

namespace wavekiln {
namespace {

using namespace std::chrono_literals;
using enum ErrorCode;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::StartsWith;

const Kernel increment{"increment", [](Span<int> x) { x[0] += 1; }};
const Kernel write_at{"write_at", [](Val<int> index, Span<int> x) { x[index] = 9; }};
const Kernel expect_five{"expect_five", [](Span<const int> in) { WK_ASSERT(in[0] == 5); }};
const Groups one{1, 1};

class Policy : public testing::Test {
 protected:
  void start(DispatcherOptions options = {.first_delay = 0ms}) {
    options.on_event = [this](const DispatchEvent& event) {
      events.push_back(describe(event));
      static_cast<void>(x.committed());  // A callback may use the dispatcher.
    };
    made_.emplace(test::dispatcher_over({&first, &second}, options));
    x = dispatcher().checkpointed(std::array{0});
    step();
  }
  [[nodiscard]] const Dispatcher& dispatcher() const { return made_.value(); }
  [[nodiscard]] std::string device() const { return dispatcher().device_info().id; }
  void step() const { dispatcher().launch(increment, one, x); }

  test::Script first{"first"};
  test::Script second{"second"};
  std::vector<std::string> events;
  ManagedBuffer<int> x;

 private:
  std::optional<Dispatcher> made_;
};

TEST_F(Policy, ByDefaultTriesThreeTimesWithDoublingDelaysAndThenMoves) {
  start({});
  first.fail_next(device_failure, 99);
  step();
  EXPECT_THAT(events, ElementsAre("trying first again after 100 ms: launch failed on first",
                                  StartsWith("trying first again after 200 ms"),
                                  StartsWith("moving from first to second")));
  EXPECT_THAT(x.download(), ElementsAre(2));
  const DispatcherStatistics numbers = dispatcher().statistics();
  EXPECT_THAT((std::array{numbers.steps, numbers.retries, numbers.failovers, numbers.replayed_steps,
                          numbers.logged_steps}),
              ElementsAre(2, 2, 1, 1, 2));
  const std::vector<DeviceHealth> health = dispatcher().health();
  EXPECT_EQ(health[0].state, DeviceHealth::State::resting);
  EXPECT_EQ(health[0].recent_failures, 3);
  EXPECT_THAT(health[0].last_error, HasSubstr("failed on first"));
  EXPECT_EQ(health[1].state, DeviceHealth::State::active);
}

TEST_F(Policy, ThreeFailuresOfSeparateCallsCountTogetherOnlyWithinTheWindow) {
  for (const auto window : {30'000ms, 0ms}) {
    start({.first_delay = 0ms, .failure_window = window});
    for (int failures = 0; failures < 3; ++failures) {
      EXPECT_EQ(device(), "first");
      first.fail_next(device_failure);
      step();
    }
    EXPECT_EQ(device(), window == 0ms ? "first" : "second");
    EXPECT_THAT(x.download(), ElementsAre(4));
  }
}

TEST_F(Policy, ReturnsAtACommitOnceTheDeviceHasCooledDownAndOpens) {
  start({.cool_down = 0ms});
  first.fail_next(device_lost);
  first.opens = false;
  step();
  dispatcher().commit();
  EXPECT_EQ(device(), "second");
  first.opens = true;
  step();
  EXPECT_EQ(device(), "second");
  dispatcher().commit();
  EXPECT_EQ(events.back(), "returning from second to first");
  step();
  EXPECT_EQ(device(), "first");
  EXPECT_THAT(x.download(), ElementsAre(4));
}

TEST_F(Policy, DoesNotReturnBeforeThat) {
  start({.cool_down = std::chrono::milliseconds::max()});
  first.fail_next(device_lost);
  dispatcher().commit();
  dispatcher().commit();
  EXPECT_EQ(device(), "second");
  EXPECT_EQ(first.times_opened, 1);
}

TEST_F(Policy, WithNoOtherDeviceALostOneIsOpenedAgainButNotForEver) {
  second.opens = false;
  start();
  first.fail_next(device_lost);
  step();
  EXPECT_THAT(x.download(), ElementsAre(2));
  first.fail_next(device_lost, INT32_MAX);
  EXPECT_TRUE(throws(device_lost, "second: it is unplugged", [&] { step(); }));
  EXPECT_THAT(events.back(), StartsWith("giving up after first"));
  EXPECT_EQ(first.times_opened, 3);
  first.failure = {};
  EXPECT_THAT(x.download(), ElementsAre(2));
}

TEST_F(Policy, AKernelThatKillsItsDeviceIsReplayedOnceUnderChecksAndReported) {
  start();
  dispatcher().commit();
  step();
  const ManagedTensor result = sum(dispatcher().constant(std::array{1.F}, {1}));
  // As a GPU does, the first device takes the launch and dies of it.
  first.failure = [](int, std::string_view call) {
    return call == "launch" ? std::optional(kernel_fault) : std::nullopt;
  };
  dispatcher().launch(write_at, one, 1 << 28, x);
  first.failure = {};
  EXPECT_TRUE(
      throws(kernel_fault, "write_at: out of bounds write", [&] { dispatcher().commit(); }));
  EXPECT_THAT(events, ElementsAre(StartsWith("moving from first to second"),
                                  StartsWith("going back to the last commit")));
  EXPECT_THAT(x.download(), ElementsAre(1));
  EXPECT_TRUE(throws(invalid_argument, "rolled back", [&] { sum(result); }));
  // Checks stay on, since it may well be launched again.
  dispatcher().launch(write_at, one, -1, x);
  EXPECT_TRUE(throws(kernel_fault, "index -1", [&] { dispatcher().synchronize(); }));
  step();
  EXPECT_THAT(x.download(), ElementsAre(2));
}

TEST_F(Policy, AFailedAssertionIsReportedAndCostsNoDevice) {
  start();
  dispatcher().launch(expect_five, one, x);
  EXPECT_TRUE(throws(kernel_fault, "in[0] == 5", [&] { dispatcher().commit(); }));
  EXPECT_EQ(device(), "first");
  EXPECT_EQ(dispatcher().statistics().logged_steps, 0);
  EXPECT_THAT(x.download(), ElementsAre(0));
}

TEST_F(Policy, SoIsOneThatItsOwnStepWaitsFor) {
  start();
  int calls = 0;
  const auto waiting = [&](const Device& on, const Buffer<int>& live) {
    ++calls;
    on.launch(expect_five, one, live);
    on.synchronize();
  };
  EXPECT_TRUE(throws(kernel_fault, "in[0] == 5", [&] { dispatcher().call(waiting, x); }));
  EXPECT_EQ(calls, 1);
  EXPECT_THAT(events,
              ElementsAre(StartsWith("going back to the last commit after a fault on first")));
}

TEST_F(Policy, TheFaultOfAStepThatWasRolledBackIsNotReported) {
  start();
  dispatcher().launch(expect_five, one, x);
  dispatcher().roll_back();
  step();
  EXPECT_THAT(x.download(), ElementsAre(1));
}

TEST_F(Policy, TheLastDeviceKeepsItsTriesHoweverOftenItHasFailed) {
  second.opens = false;
  start();
  for (int i = 0; i < 5; ++i) {
    first.fail_next(device_failure, 2);
    step();
  }
  EXPECT_THAT(x.download(), ElementsAre(6));
}

TEST_F(Policy, AnotherThreadSeesTheHealthDuringARecovery) {
  start();
  first.fail_next(device_lost);
  const auto look = [this](const Device& on, const Buffer<int>& live) {
    on.launch(increment, one, live);
    std::jthread([this] {
      EXPECT_EQ(device(), "second");
      EXPECT_EQ(dispatcher().health()[0].state, DeviceHealth::State::resting);
    });
  };
  dispatcher().call(look, x);
}

TEST_F(Policy, AStepTakesAListOfBuffers) {
  start();
  const std::vector list{x, dispatcher().checkpointed(std::array{10})};
  const auto each = [](const Device& on, const std::vector<Buffer<int>>& all) {
    for (const Buffer<int>& live : all) on.launch(increment, one, live);
  };
  dispatcher().call(each, list);
  first.fail_next(device_lost);
  EXPECT_EQ(list[0].download()[0] + list[1].download()[0], 13);
}

TEST_F(Policy, AStepThatCannotBeDoneAgainIsNamed) {
  start();
  const auto kept = std::make_shared<Buffer<int>>();
  dispatcher().call([kept](const Device& on) {
    if (kept->size() == 0) *kept = on.zeros<int>(1);
    on.launch(increment, one, *kept);
  });
  first.fail_next(device_lost);
  EXPECT_TRUE(throws(invalid_argument, "step 2 of the 2 since the last commit", [&] { step(); }));
  dispatcher().roll_back();
  EXPECT_THAT(x.download(), ElementsAre(0));
}

TEST(Dispatcher, AFaultGoesToItsOwnerOnADeviceThatIsShared) {
  for (const DeviceInfo& info : detect_platform().devices) {
    if (!info.capabilities.reports) continue;
    const Device device = open_device(info.id);
    const Dispatcher faulty(info.id, {.on_event = [](const DispatchEvent&) {}});
    const Dispatcher sound(info.id);
    const auto bad = faulty.checkpointed(std::array{1});
    const auto good = sound.checkpointed(std::array{5});
    const auto plain = device.zeros<int>(1);
    faulty.launch(increment, one, bad);
    faulty.launch(expect_five, Groups{4096, 64}, bad);
    sound.launch(expect_five, one, good);
    sound.commit();
    device.synchronize();
    device.launch(expect_five, one, plain);
    sound.commit();
    EXPECT_TRUE(throws(kernel_fault, "in[0] == 5", [&] { faulty.commit(); }));
    EXPECT_THAT(bad.committed(), ElementsAre(1));
    EXPECT_TRUE(throws(kernel_fault, "in[0] == 5", [&] { device.synchronize(); }));
  }
}

TEST(Dispatcher, PreparesByItselfAndIsNeitherPreparedNorRecorded) {
  const Device device = open_device("simulated");
  const Dispatcher dispatcher("simulated");
  const auto x = dispatcher.checkpointed(std::array{0});
  const auto traces = std::make_shared<int>(0);
  const Kernel mark = [traces](Span<int> out) { out[0] = ++*traces; };
  dispatcher.prepare([&](const Device& on) { on.launch(mark, one, on.empty<int>(1)); });
  EXPECT_EQ(*traces, 1);
  const auto step = [&] { dispatcher.launch(mark, one, x); };
  EXPECT_TRUE(throws(invalid_argument, "cannot be part of prepare", [&] { device.prepare(step); }));
  EXPECT_TRUE(
      throws(invalid_argument, "cannot be recorded", [&] { Graph(device, step).launch(); }));
  EXPECT_THAT(x.download(), ElementsAre(0));
  step();
  EXPECT_THAT(x.download(), ElementsAre(1));
}

TEST_F(Policy, AStepThatThrowsHalfWayLeavesNoTrace) {
  start();
  const auto half = [](const Device& on, const Buffer<int>& live) {
    on.launch(increment, one, live);
    throw std::logic_error("mine");
  };
  EXPECT_THROW(dispatcher().call(half, x), std::logic_error);
  EXPECT_THAT(x.download(), ElementsAre(1));
  EXPECT_TRUE(events.empty());
}

TEST_F(Policy, WorkThatNoDeviceCanDoIsRefusedAndTheBestOneKept) {
  start();
  EXPECT_TRUE(throws(limit_exceeded, "too large",
                     [&] { dispatcher().launch(increment, Groups{1, 1 << 20}, x); }));
  EXPECT_THAT(x.download(), ElementsAre(1));
  EXPECT_EQ(device(), "first");
}

TEST_F(Policy, ACommitSavesOnlyWhatChangedAndIsStillHeld) {
  start();
  const auto untouched = dispatcher().checkpointed(std::vector<int>(100), {100});
  const auto scratch = dispatcher().scratch<int>(50);
  dispatcher().launch(increment, one, scratch);
  const ManagedTensor kept = sum(add(untouched, untouched));
  EXPECT_THAT(scratch.download()[0], 1);
  dispatcher().commit();
  dispatcher().commit();
  EXPECT_EQ(dispatcher().statistics().saved_bytes, sizeof(int) + sizeof(std::int64_t));
  EXPECT_THAT(scratch.download()[0], 0);
}

TEST_F(Policy, AResultThatSharesAnArgumentsMemoryGetsItsOwn) {
  start();
  const ManagedTensor alias = dispatcher().call(
      [](const Device&, const Buffer<int>& live) { return Tensor(live, {1, 1}); }, x);
  step();
  EXPECT_THAT(alias.download<int>(), ElementsAre(1));
}

TEST_F(Policy, OperationsTakeManagedTensorsAndOptions) {
  start();
  const ManagedTensor a = dispatcher().checkpointed(std::array{1.F, 2.F, 3.F, 4.F}, {2, 2});
  const ManagedTensor sums = sum(saxpy(2, a, transpose(a)), {.axis = 0});
  EXPECT_THAT(cast(sums, DType::i32).download<int>(), ElementsAre(11, 19));
  fill(a, 7);
  EXPECT_THAT(max(a).download<float>(), ElementsAre(7));
  EXPECT_TRUE(throws(invalid_argument, "relu: out is a device's tensor",
                     [&] { relu(a, {.out = Tensor()}); }));
}

TEST_F(Policy, MistakesAreNamed) {
  start();
  const auto constant = dispatcher().constant(std::array{7});
  const auto refused = [](const char* words, const std::function<void()>& call) {
    return throws(invalid_argument, words, call);
  };
  EXPECT_TRUE(
      refused("write to a constant", [&] { dispatcher().launch(increment, one, constant); }));
  EXPECT_THAT(constant.download(), ElementsAre(7));
  EXPECT_TRUE(refused("a constant cannot change", [&] { constant.upload(std::array{1}); }));
  EXPECT_TRUE(refused("4 bytes on the device and 8", [&] { x.upload(std::array{1, 2}); }));
  EXPECT_TRUE(refused("scratch is never saved",
                      [&] { static_cast<void>(dispatcher().scratch<int>(1).committed()); }));
  EXPECT_TRUE(refused("the shape 3 has 3 elements, but the data has 1",
                      [&] { static_cast<void>(dispatcher().constant(std::array{1}, {3})); }));
  EXPECT_TRUE(refused("belongs to another dispatcher",
                      [&] { Dispatcher("simulated").launch(increment, one, x); }));
  EXPECT_TRUE(refused("default-constructed",
                      [&] { dispatcher().launch(increment, one, ManagedBuffer<int>()); }));
  EXPECT_TRUE(refused("cannot use its own dispatcher",
                      [&] { dispatcher().call([this](const Device&) { step(); }); }));
  EXPECT_TRUE(refused("at least 1", [] { Dispatcher("simulated", {.tries = 0}); }));
  EXPECT_TRUE(throws(unavailable, "no device 4", [] { Dispatcher("simulated:3,simulated:4"); }));
  EXPECT_THAT(x.download(), ElementsAre(1));
}

TEST(Dispatcher, ThreadsTakeTurnsWhileDevicesAreLost) {
  test::Script first{"first"};
  test::Script second{"second"};
  first.failure = [](int call, std::string_view) {
    return call % 97 == 96 ? std::optional(device_lost) : std::nullopt;
  };
  const Dispatcher dispatcher = test::dispatcher_over(
      {&first, &second}, {.cool_down = 0ms, .on_event = [](const DispatchEvent&) {}});
  const auto x = dispatcher.checkpointed(std::array{0});
  const auto work = [&] {
    for (int i = 1; i <= 100; ++i) {
      dispatcher.launch(increment, one, x);
      dispatcher.launch(increment, one, dispatcher.scratch<int>(1));
      if (i % 10 == 0) dispatcher.commit();
    }
  };
  {
    const std::array threads{std::jthread(work), std::jthread(work), std::jthread(work)};
  }
  EXPECT_THAT(x.committed(), ElementsAre(300));
  EXPECT_GT(dispatcher.statistics().returns, 3);
}

}  // namespace
}  // namespace wavekiln
