// Transfers, limits and failures of the device; the conformance suite has the rest.
#include "backends/backends.h"
#include "backends/transfers.h"
#include "backends/webgl2/fixture.h"
#include "dispatcher/state.h"
#include "support/shared_library.h"

namespace wavekiln {
namespace {

const Kernel add_number{"add_number", [](Val<int> number, Span<int> x) {
                          const auto i = global_id().x;
                          WK_IF (i < x.size()) {
                            x[i] += number;
                          }
                        }};

template <class Function>
Function* of_stand_in(const char* name) {
  Function* function = nullptr;
  SharedLibrary({.names = {STAND_IN_EGL}}).bind(function, name);
  return function;
}

TEST_F(WebGl2, AnyMixOfTransfersAtAnyOffsetsGivesWhatTheHostWould) {
  hal::Backend& backend = backends::webgl2();
  const auto device = backend.open(0, backend.list_devices()[0]);
  test::expect_transfers_as_on_the_host(*device, {16, 48, 1008, 4096, 20000}, 1500);
}

TEST_F(WebGl2, LaunchesOfOtherSizesAndOffsetsShareAShader) {
  const test::ScopedVariable no_cache("WAVEKILN_CACHE_MB", "0");
  const auto compiled = of_stand_in<int()>("stand_in_compiled_shaders");
  const Device device = open();
  const auto x = device.zeros<int>(10000);
  const int at_first = compiled();
  device.launch(add_number, Threads{10000}, 1, x);
  const int after_one = compiled();
  EXPECT_GT(after_one, at_first);
  for (const int first : {2, 7, 5000})
    device.launch(add_number, Threads{first + 2}, 1, x.view(first, first));
  const std::vector<int> got = x.download();
  EXPECT_EQ(std::ranges::count(got, 2), 5009);
  EXPECT_EQ(compiled(), after_one);
}

TEST_F(WebGl2, AKernelMayReadAsManyBuffersAsTheDeviceStates) {
  const Device device = open();
  EXPECT_GE(device.info().capabilities.max_buffers, 15);
  using In = Span<const int>;
  const Kernel total = [](Span<int> y, In a, In b, In c, In d, In e, In f, In g, In h, In i, In j,
                          In k, In l, In m, In n) {
    for (const In& x : {a, b, c, d, e, f, g, h, i, j, k, l, m, n}) y[0] += x[0];
  };
  std::vector<Buffer<int>> x;
  x.reserve(15);
  for (int bit = 0; bit < 15; ++bit) x.push_back(device.upload(std::vector{1 << bit}));
  device.launch(total, Groups{1, 1}, x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7], x[8], x[9],
                x[10], x[11], x[12], x[13], x[14]);
  EXPECT_EQ(x[0].download()[0], 0x7fff);
}

TEST_F(WebGl2, ABufferOverTheLimitIsRefusedByName) {
  const Device device = open();
  const std::uint64_t limit = device.info().max_buffer_bytes;
  EXPECT_TRUE(throws(ErrorCode::limit_exceeded, std::to_string(limit),
                     [&] { (void)device.zeros<std::uint8_t>(limit + 1); }));
}

TEST_F(WebGl2, ADispatcherMovesOnFromAScatteredWrite) {
  const Kernel follow = [](Span<int> x) { x[x[0] + cast<int>(global_id().x)] = 9; };
  const std::vector<runtime::DeviceSource> sources{
      {"webgl2", open}, {"simulated", [] { return open_device("simulated"); }}};
  const Dispatcher dispatcher(std::make_shared<detail::DispatcherState>(
      sources, DispatcherOptions{.on_event = [](const DispatchEvent&) {}}));
  const ManagedBuffer<int> x = dispatcher.checkpointed(std::array{0, 0, 0, 0});
  dispatcher.launch(add_number, Threads{4}, 2, x);
  EXPECT_EQ(dispatcher.device_info().backend, "webgl2");
  dispatcher.launch(follow, Groups{1, 2}, x);
  EXPECT_EQ(dispatcher.device_info().backend, "simulated");
  EXPECT_THAT(x.download(), testing::ElementsAre(2, 2, 9, 9));
}

TEST_F(WebGl2, ALostContextIsALostDevice) {
  const auto report_reset = of_stand_in<void(bool)>("stand_in_report_reset");
  {
    const Device device = open();
    const auto x = device.zeros<int>(100);
    device.launch(add_number, Threads{100}, 7, x);
    report_reset(true);
    EXPECT_TRUE(throws(ErrorCode::device_lost, "lost", [&] { (void)x.download(); }));
    report_reset(false);
    EXPECT_TRUE(throws(ErrorCode::device_lost, "lost",
                       [&] { device.launch(add_number, Threads{100}, 7, x); }));
  }
  const Device again = open();
  const auto x = again.zeros<int>(100);
  again.launch(add_number, Threads{100}, 7, x);
  EXPECT_THAT(x.download(), testing::Each(7));
}

}  // namespace
}  // namespace wavekiln
