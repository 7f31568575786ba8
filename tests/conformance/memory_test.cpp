// Allocation, copies, ordering and lifetimes.
#include <thread>

#include "conformance/conformance.h"

namespace {

const wk::Kernel increment = [](wk::Span<std::uint32_t> x) {
  const auto i = wk::global_id().x;
  WK_IF (i < x.size()) {
    x[i] += 1;
  }
};

TEST(Memory, BytesOfAnySizeComeBackUnchanged) {
  for (const std::size_t size : {0, 1, 3, 15, 16, 17, 4097, (40 << 20) + 5}) {
    std::vector<std::uint8_t> host(size);
    for (std::size_t i = 0; i < size; i += 1 + i / 1000)
      host[i] = static_cast<std::uint8_t>(i % 251);
    EXPECT_TRUE(device().upload(host).download() == host) << size;
  }
}

TEST(Memory, ZerosAreZeroEvenInReusedMemory) {
  static_cast<void>(device().upload(std::vector<std::uint8_t>(1001, 7)));
  EXPECT_THAT(device().zeros<std::uint8_t>(1001).download(), testing::Each(0));
}

TEST(Memory, HostDataMayChangeRightAfterAnUpload) {
  std::vector<std::uint32_t> host(100000, 5);
  const auto buffer = device().upload(host);
  std::ranges::fill(host, 9);
  EXPECT_TRUE(buffer.download() == std::vector<std::uint32_t>(100000, 5));
}

TEST(Memory, CopiesAndLaunchesRunInOrder) {
  const auto buffer = device().zeros<std::uint32_t>(1000);
  for (int i = 0; i < 5; ++i) device().launch(increment, wk::Threads{1000}, buffer);
  buffer.upload(std::vector<std::uint32_t>(1000, 100));
  for (int i = 0; i < 300; ++i) device().launch(increment, wk::Threads{1000}, buffer);
  EXPECT_THAT(buffer.download(), testing::Each(400));
}

TEST(Memory, BuffersAndKernelsMayBeDroppedWhileInUse) {
  const auto total = device().zeros<std::uint32_t>(512);
  for (std::uint32_t round = 1; round <= 6; ++round) {
    const wk::Kernel accumulate = [round](wk::Span<const std::uint32_t> x,
                                          wk::Span<std::uint32_t> y) {
      y[wk::global_id().x] += x[wk::global_id().x] * round;
    };
    device().launch(accumulate, wk::Groups{8, 64},
                    device().upload(std::vector<std::uint32_t>(512, round)), total);
  }
  EXPECT_THAT(total.download(), testing::Each(91));
}

TEST(Memory, ThousandsOfSmallBuffersLiveTogether) {
  std::vector<wk::Buffer<std::uint32_t>> buffers;
  buffers.reserve(5000);
  for (std::uint32_t i = 0; i < 5000; ++i) buffers.push_back(device().upload(std::array{i}));
  for (std::uint32_t i = 0; i < 5000; i += 97) EXPECT_EQ(buffers[i].download()[0], i);
}

TEST(Memory, OneBufferMayBePassedTwice) {
  const wk::Kernel twice = [](wk::Span<std::uint32_t> a, wk::Span<const std::uint32_t> b) {
    const auto i = wk::global_id().x;
    a[i] = b[i] + 1;
    a[i] = b[i] * 2;
  };
  const auto buffer = device().upload(std::vector<std::uint32_t>(64, 3));
  device().launch(twice, wk::Groups{1, 64}, buffer, buffer);
  EXPECT_THAT(buffer.download(), testing::Each(8));
}

TEST(Memory, ALoadStaysAheadOfAStoreThroughAnotherArgument) {
  const wk::Kernel replace = [](wk::Span<std::uint32_t> a, wk::Span<const std::uint32_t> b,
                                wk::Span<std::uint32_t> old) {
    const auto i = wk::global_id().x;
    const wk::Val before = b[i];
    a[i] = 5;
    old[i] = before;
  };
  const auto buffer = device().upload(std::vector<std::uint32_t>(64, 3));
  const auto old = device().zeros<std::uint32_t>(64);
  device().launch(replace, wk::Groups{1, 64}, buffer, buffer, old);
  EXPECT_THAT(buffer.download(), testing::Each(5));
  EXPECT_THAT(old.download(), testing::Each(3));
}

TEST(Memory, ABufferOverTheLimitIsRefusedAndTheDeviceGoesOn) {
  const std::uint64_t bytes = device().info().max_buffer_bytes + 1;
  EXPECT_TRUE(throws(wk::ErrorCode::limit_exceeded, "over the limit",
                     [&] { static_cast<void>(device().empty<std::uint8_t>(bytes)); }));
  EXPECT_THAT(device().zeros<float>(3).download(), testing::ElementsAre(0, 0, 0));
}

TEST(Memory, SeveralThreadsShareADevice) {
  std::vector<std::thread> threads;
  threads.reserve(4);
  for (std::uint32_t t = 0; t < 4; ++t) {
    threads.emplace_back([t] {
      for (int round = 0; round < 20; ++round) {
        const auto buffer = device().upload(std::vector<std::uint32_t>(300, t));
        device().launch(increment, wk::Threads{300}, buffer);
        EXPECT_TRUE(buffer.download() == std::vector<std::uint32_t>(300, t + 1));
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
}

TEST(Memory, TheTimerRunsItsWorkAndGivesAFiniteTime) {
  const auto buffer = device().zeros<std::uint32_t>(1 << 16);
  const double seconds =
      device().time([&] { device().launch(increment, wk::Threads{buffer.size()}, buffer); });
  EXPECT_TRUE(std::isfinite(seconds) && seconds > 0) << seconds;
  EXPECT_EQ(buffer.download().back(), 1);
}

}  // namespace
