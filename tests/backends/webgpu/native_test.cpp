// wgpu-native itself, with some of its functions watched: refusals, errors, loss and batching.
#include <gmock/gmock.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "backends/webgpu/describe.h"
#include "backends/webgpu/device.h"
#include "backends/webgpu/native/native_gpu.h"
#include "support/host.h"
#include "support/shared_library.h"
#include "throws.h"

namespace wavekiln::webgpu {
namespace {

const Library& real() {
  static const Library library;
  return library;
}

class Native : public testing::Test {
 protected:
  Native() {
    api_.wgpuDeviceGetQueue = [](abi::Device device) {
      opened = device;
      return real().wgpuDeviceGetQueue(device);
    };
    api_.wgpuQueueSubmitForIndex = [](abi::Queue queue, std::size_t count,
                                      const abi::CommandBuffer* commands) {
      ++submissions;
      return real().wgpuQueueSubmitForIndex(queue, count, commands);
    };
    api_.wgpuAdapterHasFeature = [](abi::Adapter adapter, abi::Enum feature) {
      return has_features ? real().wgpuAdapterHasFeature(adapter, feature) : 0;
    };
    api_.wgpuAdapterRequestDevice = [](abi::Adapter adapter, const abi::DeviceDescriptor* wanted,
                                       abi::RequestDeviceCallbackInfo callback) {
      on_error = wanted->on_error;
      return real().wgpuAdapterRequestDevice(adapter, wanted, callback);
    };
    // lavapipe never runs out of memory, so this says it in wgpu's words.
    api_.wgpuDeviceCreateBuffer = [](abi::Device device, const abi::BufferDescriptor* wanted) {
      if (refusals > 0) {
        --refusals;
        constexpr abi::Enum validation = 2;
        on_error.callback(&device, validation, view_of("Caused by:\n    Not enough memory left.\n"),
                          on_error.first, on_error.second);
      }
      return real().wgpuDeviceCreateBuffer(device, wanted);
    };
    has_features = true;
    const abi::InstanceExtras extras{{.type = abi::chained_instance_extras}, apis};
    const abi::InstanceDescriptor description{.next = &extras.chain};
    instance_ = own(api_.wgpuCreateInstance(&description), api_.wgpuInstanceRelease);
    const abi::InstanceEnumerateAdapterOptions options{.apis = apis};
    std::vector<abi::Adapter> all(
        api_.wgpuInstanceEnumerateAdapters(instance_.get(), &options, nullptr));
    api_.wgpuInstanceEnumerateAdapters(instance_.get(), &options, all.data());
    for (abi::Adapter adapter : all) adapters_.push_back(own(adapter, api_.wgpuAdapterRelease));
  }

  std::unique_ptr<Gpu> gpu() { return open_native_gpu(api_, adapters_.at(0).get(), "the adapter"); }
  std::unique_ptr<hal::Device> device() { return open_device(gpu(), {}, describe(Adapter{})); }

  static void lose_device() {
    const SharedLibrary file({.names = {real().path}});
    void (*destroy)(abi::Device) = nullptr;
    file.bind(destroy, "wgpuDeviceDestroy");
    destroy(opened);
  }

  static inline abi::Device opened = nullptr;
  static inline std::atomic<int> submissions = 0;
  static inline bool has_features = true;
  static inline int refusals = 0;
  static inline abi::UncapturedErrorCallbackInfo on_error{};

 private:
  static constexpr abi::Flags apis = abi::apis_vulkan | abi::apis_metal | abi::apis_d3d12;

  Library api_ = real();
  Owned<abi::Instance> instance_;
  std::vector<Owned<abi::Adapter>> adapters_;
};

std::uint32_t round_trip(Gpu& gpu, std::uint32_t value) {
  const auto buffer = gpu.create_buffer(4, BindingType::storage);
  gpu.write({buffer.get(), 0, 4}, reinterpret_cast<const std::byte*>(&value));
  std::uint32_t found = 0;
  gpu.read({buffer.get(), 0, 4}, reinterpret_cast<std::byte*>(&found));
  return found;
}

TEST(Library, AnotherVersionOrAnotherLibraryIsRefusedWithTheReason) {
  constexpr const char* variable = "WAVEKILN_WGPU";
  const std::optional<std::string> before = environment(variable);
  const auto load = [](const char* file) {
    setenv(variable, file, 1);  // NOLINT(concurrency-mt-unsafe)
    const Library library;
  };
  EXPECT_TRUE(throws(ErrorCode::unavailable, "is wgpu-native 25.0.2.1, whose interface differs",
                     [&] { load(OTHER_VERSION); }));
  EXPECT_TRUE(
      throws(ErrorCode::unavailable, "does not say which version", [&] { load("libm.so.6"); }));
  EXPECT_TRUE(throws(ErrorCode::unavailable, "/no/such/file", [&] { load("/no/such/file"); }));
  before ? setenv(variable, before->c_str(), 1)
         : unsetenv(variable);  // NOLINT(concurrency-mt-unsafe)
}

TEST_F(Native, WhatWebgpuRefusesIsAnErrorAndTheDeviceGoesOn) {
  const auto open = gpu();
  EXPECT_TRUE(throws(ErrorCode::compile_failed, "no_such_function", [&] {
    open->create_pipeline("wrong", "@compute @workgroup_size(1) fn main() { no_such_function(); }",
                          {});
  }));
  EXPECT_TRUE(throws(ErrorCode::device_failure, "allocating",
                     [&] { open->create_buffer(std::uint64_t{1} << 62, BindingType::storage); }));
  const auto buffer = open->create_buffer(16, BindingType::storage);
  EXPECT_TRUE(throws(ErrorCode::device_failure, "submitting work", [&] {
    open->clear({buffer.get(), 0, 64});
    open->submit();
  }));
  EXPECT_EQ(round_trip(*open, 42), 42);
}

TEST_F(Native, AfterALossEveryCallSaysSo) {
  for (int first = 0; first < 5; ++first) {
    const auto open = device();
    hal::Queue& queue = open->queue();
    const auto buffer = open->allocate(16);
    std::array<std::byte, 16> host{};
    queue.clear(*buffer, 16);
    const auto event = queue.mark(hal::Timing::timed);
    lose_device();
    const std::array<std::function<void()>, 5> calls{
        [&] { open->allocate(16); }, [&] { queue.write(*buffer, host); },
        [&] { queue.read(*buffer, host); }, [&] { queue.mark(hal::Timing::timed); },
        [&] {
          queue.clear(*buffer, 16);
          queue.synchronize();
        }};
    for (int i = 0; i < 5; ++i) {
      EXPECT_TRUE(throws(ErrorCode::device_lost, "was lost", calls.at((first + i) % 5))) << first;
    }
    EXPECT_TRUE(throws(ErrorCode::device_lost, "was lost", [&] { event->wait(); }));
    EXPECT_TRUE(open->is_lost());
  }
}

TEST_F(Native, ADeviceMayBeClosedBeforeItsLossIsNoticed) {
  auto open = device();
  open->queue().clear(*open->allocate(16), 16);
  lose_device();
  open.reset();
  EXPECT_EQ(round_trip(*gpu(), 42), 42);
}

TEST_F(Native, ALackOfMemoryIsTriedAgainOnceAndThenAnError) {
  const auto open = device();
  refusals = 1;
  EXPECT_NE(open->allocate(16), nullptr);
  refusals = 2;
  EXPECT_TRUE(throws(ErrorCode::out_of_memory, "allocating 16 bytes", [&] { open->allocate(16); }));
  EXPECT_NE(open->allocate(16), nullptr);
}

TEST_F(Native, CommandsShareSubmissions) {
  const auto open = device();
  const auto buffer = open->allocate(16);
  submissions = 0;
  for (int i = 0; i < 1000; ++i) open->queue().clear(*buffer, 16);
  open->queue().synchronize();
  EXPECT_LT(submissions, 500);
}

TEST_F(Native, GatheredWorkStartsWithoutAnotherCall) {
  const auto open = device();
  const auto buffer = open->allocate(16);
  submissions = 0;
  open->queue().clear(*buffer, 16);
  open->queue().clear(*buffer, 16);
  for (int i = 0; i < 10000 && submissions < 2; ++i) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  EXPECT_EQ(submissions, 2);
}

TEST_F(Native, TimesWorkWithAndWithoutTimestamps) {
  for (const bool timestamps : {true, false}) {
    has_features = timestamps;
    EXPECT_EQ(gpu()->write_timestamp() != nullptr, timestamps);
    const auto open = device();
    const auto buffer = open->allocate(16 << 20);
    const auto before = std::chrono::steady_clock::now();
    // More events than one set of queries has.
    std::vector<std::shared_ptr<hal::Event>> events(300);
    for (auto& event : events) event = open->queue().mark(hal::Timing::timed);
    open->queue().clear(*buffer, 16 << 20);
    const auto end = open->queue().mark(hal::Timing::timed);
    end->wait();
    const std::chrono::duration<double> all = std::chrono::steady_clock::now() - before;
    EXPECT_TRUE(events.back()->is_done());
    EXPECT_GT(end->seconds_since(*events.back()), 0);
    EXPECT_GT(end->seconds_since(*events.front()), end->seconds_since(*events.back()));
    EXPECT_LE(end->seconds_since(*events.front()), all.count());
  }
}

}  // namespace
}  // namespace wavekiln::webgpu
