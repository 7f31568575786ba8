// What the back end does about WebGPU's rules for bindings and copies.
#include <gmock/gmock.h>
#include <wavekiln/wavekiln.h>

#include <numeric>

#include "throws.h"

namespace {

namespace wk = wavekiln;
using Bytes = std::vector<std::uint8_t>;
using Words = std::vector<std::uint32_t>;

template <class Values>
Values counting(std::size_t size, typename Values::value_type first = 0) {
  Values values(size);
  std::iota(values.begin(), values.end(), first);
  return values;
}

class Webgpu : public testing::Test {
 protected:
  wk::Device device = wk::open_device("webgpu");
};

TEST_F(Webgpu, LavapipeIsSoftwareAndHasMoreThanTheLeastLimits) {
  const wk::DeviceInfo& info = device.info();
  if (!info.name.starts_with("llvmpipe")) GTEST_SKIP() << "the device is not lavapipe";
  EXPECT_EQ(info.kind, wk::DeviceKind::software);
  EXPECT_EQ(info.architecture, "WebGPU on Vulkan");
  EXPECT_EQ(info.max_group_threads, 1024);
  EXPECT_GT(info.capabilities.max_buffers, 8);
}

TEST_F(Webgpu, CopiesStartAndEndAtAnyByte) {
  const auto source = counting<Bytes>(600, 1);
  const auto other = device.upload(source);
  for (const std::size_t to : {0, 1, 6, 259}) {
    for (const std::size_t from : {300, 301, 303, 514}) {
      for (const std::size_t count : {1, 2, 4, 7, 33}) {
        SCOPED_TRACE(testing::Message() << count << " bytes from " << from << " to " << to);
        Bytes expected = source;
        std::copy_n(source.data() + from, count, expected.data() + to);
        const auto between = device.upload(source);
        const auto within = device.upload(source);
        const auto written = device.upload(source);
        between.view(to, count).copy_from(other.view(from, count));
        within.view(to, count).copy_from(within.view(from, count));
        written.view(to, count).upload(other.view(from, count).download());
        ASSERT_EQ(between.download(), expected);
        ASSERT_EQ(within.download(), expected);
        ASSERT_EQ(written.download(), expected);
      }
    }
  }
}

TEST_F(Webgpu, ViewsOfOneBufferAreReadAndWrittenTogether) {
  const wk::Kernel spread = [](wk::Span<const std::uint32_t> from, wk::Span<std::uint32_t> doubled,
                               wk::Span<std::uint32_t> total) {
    const auto i = wk::global_id().x;
    doubled[i] = from[i] * 2;
    wk::atomic_add(total[0], from[i]);
  };
  // Where bindings may start, and where they may not.
  for (const std::uint32_t gap : {64, 67}) {
    auto expected = counting<Words>(200);
    const auto all = device.upload(expected);
    device.launch(spread, wk::Groups{1, 64}, all.view(gap, 64), all.view(2 * gap, 64),
                  all.view(0, 1));
    for (std::uint32_t i = 0; i < 64; ++i) {
      expected[2 * gap + i] = 2 * (gap + i);
      expected[0] += gap + i;
    }
    EXPECT_EQ(all.download(), expected) << gap;
  }
}

TEST_F(Webgpu, AnEmptyViewAtTheEndOfItsBufferCanBePassed) {
  const wk::Kernel sum = [](wk::Span<const std::uint32_t> terms, wk::Span<std::uint32_t> out) {
    out[0] = 7;
    WK_IF (terms.size() > 0) {
      out[0] += terms[0];
    }
  };
  const auto out = device.zeros<std::uint32_t>(1);
  device.launch(sum, wk::Groups{1, 1}, device.zeros<std::uint32_t>(256).view(256, 0), out);
  EXPECT_EQ(out.download(), Words{7});
}

TEST_F(Webgpu, EachLaunchOfALongRunKeepsItsOwnScalars) {
  const wk::Kernel put = [](wk::Span<std::uint32_t> out, wk::Val<std::uint32_t> i) { out[i] = i; };
  const auto out = device.zeros<std::uint32_t>(3000);
  for (std::uint32_t i = 0; i < 3000; ++i) device.launch(put, wk::Groups{1, 1}, out, i);
  EXPECT_EQ(out.download(), counting<Words>(3000));
}

TEST_F(Webgpu, ABufferOverTheLimitIsRefusedWithTheLimit) {
  const std::uint64_t limit = device.info().max_buffer_bytes;
  EXPECT_TRUE(throws(wk::ErrorCode::limit_exceeded, std::to_string(limit),
                     [&] { static_cast<void>(device.empty<std::uint8_t>(limit + 1)); }));
}

}  // namespace
