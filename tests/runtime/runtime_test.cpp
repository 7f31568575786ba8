// Opening devices, and what is refused before a back end sees it.
#include <wavekiln/any.h>
#include <wavekiln/wavekiln.h>

#include "throws.h"

namespace wavekiln {
namespace {

using enum ErrorCode;

const Kernel fill{"fill", [](Val<std::uint8_t> value, Span<float> x) {
                    const auto i = global_id().x;
                    WK_IF (i < x.size()) {
                      x[i] = cast<float>(value);
                    }
                  }};

TEST(OpenDevice, ASpecIsAListOfWhichTheFirstUsableWins) {
  const Device device = open_device("simulated");
  EXPECT_EQ(device.info().id, "simulated:0");
  EXPECT_TRUE(open_device("tpu, Simulated:0,") == device);
  EXPECT_TRUE(open_device("simulated:7,simulated") == device);
}

TEST(OpenDevice, ADeviceAskedForByNameIsNeverSwapped) {
  EXPECT_TRUE(throws(unavailable, "cannot open metal: ", [] { open_device("metal"); }));
  EXPECT_TRUE(
      throws(unavailable, "no device 3, only simulated:0", [] { open_device("simulated:3"); }));
  EXPECT_TRUE(throws(invalid_argument, "\"vulcan\" is no back end",
                     [] { open_device("simulated,vulcan"); }));
  EXPECT_TRUE(throws(invalid_argument, "a number after the colon", [] { open_device("cuda:-1"); }));
}

TEST(OpenDevice, TheEnvironmentChoosesOnlyWhereTheProgramDoesNot) {
  setenv("WAVEKILN_DEVICE", "tpu", 1);
  EXPECT_TRUE(throws(unavailable, "WAVEKILN_DEVICE: cannot open tpu", [] { open_device(); }));
  EXPECT_EQ(open_device("simulated").info().backend, "simulated");
  unsetenv("WAVEKILN_DEVICE");
}

TEST(OpenDevice, ALostDeviceStaysLostAndOpeningItAgainGivesANewOne) {
  const Device lost = open_device("simulated");
  simulate_device_loss(lost);
  const Device fresh = open_device("simulated");
  EXPECT_TRUE(throws(device_lost, "simulated:0", [&] { lost.synchronize(); }));
  EXPECT_EQ(fresh.zeros<int>(1).download()[0], 0);
}

TEST(Errors, EachCodeHasItsNameAndCategory) {
  std::string all;
  for (int code = 0; code <= static_cast<int>(internal); ++code) {
    const Error error(static_cast<ErrorCode>(code), "");
    all += std::string(to_string(error.code())) + ":" + std::string(to_string(error.category())) +
           (error.is_transient() ? ":transient " : " ");
  }
  EXPECT_EQ(all,
            "invalid_argument:interface unavailable:backend unsupported:backend "
            "limit_exceeded:memory out_of_memory:memory:transient invalid_kernel:kernel "
            "compile_failed:kernel kernel_fault:kernel device_failure:backend:transient "
            "device_lost:backend internal:backend ");
}

TEST(Launch, AKernelWithoutANameIsToldByItsLine) {
  const Device device = open_device("simulated");
  const Kernel look = [](ImageView<const Vec4f> /*image*/, Val<std::uint8_t> /*level*/) {};
  const std::string place = "runtime_test.cpp:" + std::to_string(__LINE__ - 1) + ": kernel: ";
  const Image grey(device, ImageFormat::r8_unorm, 1, 1);
  EXPECT_TRUE(throws(invalid_argument, place + "argument 2: 256",
                     [&] { device.launch(look, Threads{1}, grey, 256); }));
  EXPECT_TRUE(throws(invalid_argument, place + "argument 1: the texels", [&] {
    device.launch(look, Threads{1}, Image(device, ImageFormat::r8_uint, 1, 1), 0);
  }));
  simulate_device_loss(device);
  EXPECT_TRUE(throws(invalid_argument,
                     place + "argument 1: it is on simulated:0 as it was before it was lost",
                     [&] { open_device("simulated").launch(look, Threads{1}, grey, 0); }));
}

TEST(Launch, WrongArgumentsAreNamed) {
  const Device device = open_device("simulated");
  const auto x = device.zeros<float>(4);
  EXPECT_TRUE(throws(invalid_argument, "fill: argument 1: 256 does not fit in u8",
                     [&] { device.launch(fill, Threads{4}, 256, x); }));
  EXPECT_TRUE(throws(invalid_argument, "argument 2: it holds i32, but the kernel takes f32",
                     [&] { device.launch(fill, Threads{4}, 1, device.zeros(DType::i32, {4})); }));
  EXPECT_TRUE(throws(invalid_argument, "argument 2: it was default-constructed",
                     [&] { device.launch(fill, Threads{4}, 1, Buffer<float>()); }));
  EXPECT_TRUE(throws(invalid_argument, "it is on simulated:0, but the launch is on", [&] {
    experimental::generate_code("ir",
                                [&](const Device& other) { other.launch(fill, Threads{4}, 1, x); });
  }));
  EXPECT_TRUE(throws(invalid_argument, "must not be negative",
                     [&] { device.launch(fill, Threads{-4}, 1, x); }));
  EXPECT_TRUE(throws(limit_exceeded, "workgroup of 64x32x1 is too large",
                     [&] { device.launch(fill, Groups{1, {64, 32}}, 1, x); }));
}

/// The device that only generates code makes large buffers without their memory.
TEST(Launch, WhatIsTooLargeFor32BitIndicesIsRefusedUnlessTheKernelAsksFor64) {
  const Kernel wide = [](Span<std::uint8_t, std::uint64_t> x) {
    x[global_id<std::uint64_t>().x] = 1;
  };
  const Kernel narrow = [](Span<std::uint8_t> x) { x[global_id().x] = 1; };
  constexpr std::uint64_t size = std::uint64_t{1} << 31;
  if (open_device("simulated").info().max_buffer_bytes < size)
    GTEST_SKIP() << "under 2 GiB of memory";
  const auto code = experimental::generate_code("ir", [&](const Device& device) {
    const auto large = device.empty<std::uint8_t>(size);
    EXPECT_TRUE(throws(limit_exceeded, "limit of 2147483647 for 32-bit indices",
                       [&] { device.launch(narrow, Threads{1}, large); }));
    EXPECT_TRUE(throws(limit_exceeded, "use global_id<uint64_t>()", [&] {
      device.launch(narrow, Threads{size + 1}, device.empty<std::uint8_t>(1));
    }));
    device.launch(wide, Threads{4 * size}, large);
  });
  EXPECT_EQ(code.size(), 2);
}

TEST(Launch, AnImageMayFollowASpanOfAnyType) {
  const Kernel add = [](Span<const Any> x, ImageView<const Vec4f, 2> image, Span<float> out) {
    out[0] = x.load<float>(0) + image.read({0, 0})[0];
  };
  const Device device = open_device("simulated");
  const Image image(device, ImageFormat::r32_float, 1, 1);
  image.upload(std::array{0.5F});
  const auto out = device.empty<float>(1);
  device.launch(add, Groups{1, 1}, device.tensor(std::array{3}, {1}), image, out);
  EXPECT_EQ(out.download()[0], 3.5F);
}

TEST(Launch, AKernelIsTracedOnceForEachWorkgroupSize) {
  const Device device = open_device("simulated");
  const auto traces = std::make_shared<int>(0);
  const Kernel<> counted = [traces] { ++*traces; };
  for (const int size : {8, 16, 8, 16}) device.launch(Kernel<>(counted), Groups{1, size});
  EXPECT_EQ(*traces, 2);
}

TEST(Device, TakesElementsInBraces) {
  const Device device = open_device("simulated");
  EXPECT_EQ(device.upload({1.F, 2.F}).download(), (std::vector{1.F, 2.F}));
  EXPECT_EQ(device.upload<double>({3}).download(), std::vector{3.0});
  const Tensor column = device.tensor<float>({1, 2, 3}, {3, 1});
  EXPECT_EQ(column.shape(), (Shape{3, 1}));
  EXPECT_EQ(column.download<float>(), (std::vector{1.F, 2.F, 3.F}));
  EXPECT_EQ(device.tensor({true, false}).download<bool>(), (std::vector{true, false}));
}

TEST(Device, AKernelGetsTheTileSidesForTheProblemThatItStates) {
  const Device device = open_device("simulated");
  const MmaProblem small{.m = 8, .n = 8, .k = 8};
  MmaSchedule seen;
  device.launch(Kernel([&] { seen = mma_schedule<float>(small); }), Threads{1});
  EXPECT_EQ(seen, mma_schedule(device.info(), DType::f32, small));
  EXPECT_NE(seen, mma_schedule(device.info(), DType::f32));
}

static_assert(std::same_as<decltype(Tensor().shape()), Shape>, "it outlives a temporary");

TEST(Tensor, ItsShapeAndTypeAreChecked) {
  const Device device = open_device("simulated");
  const Tensor tensor = device.tensor(std::array{1, 2, 3, 4, 5, 6}, {2, std::size_t{3}});
  EXPECT_TRUE(throws(invalid_argument, "holds i32, not f32",
                     [&] { static_cast<void>(tensor.download<float>()); }));
  EXPECT_TRUE(throws(invalid_argument, "6 elements cannot take the shape 4x2",
                     [&] { static_cast<void>(tensor.reshape({4, 2})); }));
  EXPECT_TRUE(throws(invalid_argument, "the shape 5 has 5 elements, but the data has 1",
                     [&] { static_cast<void>(device.tensor(std::array{1}, {5})); }));
  EXPECT_TRUE(throws(limit_exceeded, "more than 2^64",
                     [&] { static_cast<void>(device.empty(DType::f32, {1LL << 40, 1LL << 40})); }));
}

}  // namespace
}  // namespace wavekiln
