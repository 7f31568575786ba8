// Other code's memory and streams, against the stand-in driver: what is asked of it, and what not.
#include <wavekiln/wavekiln.h>

#include <bit>

#include "fake/fixture.h"
#include "runtime/device_state.h"
#include "runtime/tracing.h"
#include "throws.h"

namespace wavekiln::cuda {
namespace {

using fake::state;
using std::uint32_t;

constexpr Address foreign = Address{1} << 40;

class FakeInterop : public FakeCuda {
 protected:
  FakeInterop() { state().ranges = {{foreign, 256}}; }
  ~FakeInterop() override {
    EXPECT_EQ(state().calls_without_context, 0);
    EXPECT_EQ(state().calls_in_strict_mode, 0);
    EXPECT_EQ(state().capture_mode, 0);
  }

  Device open_device() {
    const DeviceInfo info = backend.list_devices().at(0);
    return Device(
        std::make_shared<detail::DeviceState>(info, runtime::traced_if_wanted(open(), info)));
  }
  static Buffer<uint32_t> words(const Device& device, Address at, std::size_t count,
                                std::shared_ptr<const void> owner = std::make_shared<int>()) {
    return wrap(device, std::bit_cast<uint32_t*>(at), count, std::move(owner));
  }
  static int calls(const char* symbol) { return state().calls[symbol]; }
  static int waits() { return calls("cuStreamSynchronize") + calls("cuEventSynchronize"); }

  const Kernel<Span<uint32_t>> mark = [](Span<uint32_t> out) { out[0] = 1U; };
  std::array<char, 200> streams{};  ///< Their addresses are the handles.
  void* const stream = streams.data();
};

TEST_F(FakeInterop, ACardThatIsRefusedLeavesItsOrdinalUnused) {
  state().capabilities = {50, 90};
  ASSERT_EQ(backend.list_devices().size(), 1U);
  EXPECT_EQ(backend.number_of(0), 1U);
}

TEST_F(FakeInterop, PointersAreHeldAgainstWhatTheDriverKnows) {
  state().ranges = {{.start = foreign, .bytes = 256},
                    {.start = foreign + 256, .bytes = 256, .ordinal = 1},
                    {.start = foreign + 512, .bytes = 256, .ordinal = 1, .managed = true},
                    {.start = foreign + 768, .bytes = 256, .type = memory_host, .ordinal = 1},
                    {.start = foreign + 1024, .bytes = 256, .has_context = false},
                    {.start = foreign + 1280, .bytes = 256, .has_context = false}};
  const Device device = open_device();
  const auto refuses = [&](Address at, std::size_t count, const char* reason) {
    return throws(ErrorCode::invalid_argument, reason, [&] { words(device, foreign + at, count); });
  };
  for (const Address at : {0, 512, 768}) EXPECT_EQ(words(device, foreign + at + 4, 63).size(), 63U);
  EXPECT_TRUE(refuses(4, 64, "beyond the end"));
  EXPECT_TRUE(refuses(256, 1, "memory of CUDA device 1, not of 0"));
  EXPECT_TRUE(refuses(4096, 1, "not in device, managed or pinned memory"));
  // Mappings that lie side by side are one run of memory.
  EXPECT_EQ(words(device, foreign + 1024, 128).size(), 128U);
  EXPECT_TRUE(refuses(1024, 129, "beyond the end"));

  state().stream_of_another_context = stream;
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "another device or context",
                     [&] { wrap_stream(device, stream); }));
}

TEST_F(FakeInterop, OnlyAKernelsFirstLaunchChangesTheCaptureMode) {
  const Device device = open_device();
  const Buffer<uint32_t> out = words(device, foreign, 1);
  for (int earlier = 0; earlier < 3; ++earlier) {
    device.launch(mark, Threads{1}, out);
    EXPECT_EQ(state().launches_in_strict_mode, earlier);
  }
}

TEST_F(FakeInterop, WrappingForEachLaunchNeitherWaitsNorTiesStreamsTogether) {
  const Device device = open_device();
  const auto launch = [&](std::size_t which) {
    wrap_stream(device, &streams[which])
        .launch(mark, Threads{1}, words(device, foreign + 4 * which, 1));
    EXPECT_EQ(state().launches.back().stream, &streams[which]);
  };
  launch(0);
  launch(1);
  state().calls.clear();
  for (std::size_t i = 0; i < 100; ++i) launch(i % 2);
  EXPECT_EQ(waits() + calls("cuStreamCreate"), 0);
  EXPECT_EQ(calls("cuEventRecord"), 100);
  EXPECT_EQ(calls("cuStreamWaitEvent"), 100);  // Each for its own queue's last event.
  EXPECT_EQ(detail::Access::state(device).queues.size(), 3U);
}

TEST_F(FakeInterop, StreamsThatAreNoLongerUsedGiveUpTheirPlaces) {
  const Device device = open_device();
  const Queue kept = wrap_stream(device, nullptr);
  for (char& one : streams)
    wrap_stream(device, &one).launch(mark, Threads{1}, words(device, foreign, 1));
  EXPECT_LT(detail::Access::state(device).queues.size(), streams.size() / 2);
  EXPECT_EQ(stream_of(kept), nullptr);
}

TEST_F(FakeInterop, AnOwnerOutlivesItsWorkAndEndsWithTheDevice) {
  for (const bool is_lost : {false, true}) {
    auto owner = std::make_shared<int>();
    const std::weak_ptr watched = owner;
    std::optional device = open_device();
    state().failures["cuEventQuery"] = {error_not_ready, 1000};
    const int before = waits();
    device->launch(mark, Threads{1}, words(*device, foreign, 1, std::move(owner)));
    EXPECT_EQ(waits(), before);
    EXPECT_FALSE(watched.expired());
    if (is_lost) {
      state().failures["cuStreamSynchronize"] = {error_illegal_address, 1};
      EXPECT_TRUE(throws(ErrorCode::kernel_fault, "faulted", [&] { device->synchronize(); }));
    } else {
      const int events = calls("cuEventSynchronize");
      device.reset();
      EXPECT_EQ(calls("cuEventSynchronize"), events + 1);
    }
    EXPECT_TRUE(watched.expired());
  }
}

TEST_F(FakeInterop, ACaptureGetsOnlyCommandsAndKeepsWhatTheyName) {
  const test::ScratchFolder folder;
  for (const bool traces : {false, true}) {
    std::optional<test::ScopedVariable> trace;
    if (traces) trace.emplace("WAVEKILN_TRACE", folder.path("trace.json"));
    const Device device = open_device();
    const Buffer<uint32_t> x = words(device, foreign, 1);
    const Graph graph(device, [&] { device.launch(mark, Threads{1}, x); });
    state().captured_stream = stream;
    const Queue queue = wrap_stream(device, stream);
    state().calls.clear();
    state().launches.clear();

    queue.launch(graph);
    uint32_t* temporary = nullptr;
    {
      const auto own = device.empty<uint32_t>(1);
      temporary = address_of(own);
      queue.launch(Kernel([](Span<uint32_t> out) { out[0] = 2U; }), Threads{1}, own);
    }
    device.prepare(Kernel([] {}), Threads{1});  // Unloads the kernels that are gone.
    EXPECT_EQ(state().launches.size(), 2U);
    EXPECT_EQ(calls("cuStreamWaitEvent") + calls("cuGraphLaunch") + calls("cuModuleUnload"), 0);
    EXPECT_NE(address_of(device.empty<uint32_t>(1)), temporary);
    EXPECT_EQ(calls("cuMemFreeAsync"), 0);

    const auto refuses = [](const std::function<void()>& call) {
      return throws(ErrorCode::invalid_argument, "being captured", call);
    };
    EXPECT_TRUE(refuses([&] { queue.synchronize(); }));
    EXPECT_TRUE(refuses([&] { (void)queue.mark(); }));
    EXPECT_TRUE(refuses([&] { queue.run([&] { return x.download(); }); }));
    EXPECT_TRUE(refuses([&] { queue.run([&] { x.upload(std::array{1U}); }); }));
    EXPECT_TRUE(refuses([&] { queue.launch(Kernel([] { print("hello"); }), Threads{1}); }));

    state().captured_stream = nullptr;
    queue.launch(mark, Threads{1}, x);
    queue.synchronize();
    EXPECT_EQ(stream_of(queue), stream);
    EXPECT_NE(stream_of(Queue(device)), nullptr);
    if (traces) {
      EXPECT_THAT(folder.read("trace.json"), testing::HasSubstr("cuda:0 stream 1"));
    }
  }
}

}  // namespace
}  // namespace wavekiln::cuda
