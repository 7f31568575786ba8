// Tuning leaves memory as one run would. Which schedule wins is tested in tests/runtime.
#include "conformance/conformance.h"
#include "scratch.h"

namespace {

using testing::Each;
using testing::ElementsAre;

class Tune : public testing::Test {
 protected:
  /// Tunes `launch`, which is given a workgroup size.
  static std::vector<wk::TuneResult> tune(const std::function<void(std::uint32_t)>& launch) {
    const auto others = [] { return std::vector<wk::Schedule>{{1 << 20}, {32}}; };
    return wk::tune(device(), [&] {
      wk::run_tuned(device(), "test", {}, {16}, others,
                    [&](const wk::Schedule& schedule) { launch(schedule[0]); });
    });
  }

 private:
  wk::test::ScopedVariable no_cache_{"WAVEKILN_CACHE_MB", "0"};
};

const wk::Kernel increment = [](wk::Span<int> x) { x[wk::global_id().x] += 1; };

TEST_F(Tune, AKernelThatWorksInPlaceRunsOnceAndARefusedScheduleIsSkipped) {
  const auto x = device().upload(std::vector<int>(70, 5));
  const auto results = tune([&](std::uint32_t threads) {
    device().launch(increment, wk::Groups{64 / threads, threads}, x.view(3, 64));
  });
  std::vector<int> expected(70, 5);
  std::fill_n(&expected[3], 64, 6);
  EXPECT_EQ(x.download(), expected);

  ASSERT_EQ(results.size(), 1);
  const std::vector<wk::TuneTrial>& trials = results[0].trials;
  ASSERT_EQ(trials.size(), 3);
  EXPECT_EQ(trials[0].refusal, "");
  EXPECT_THAT(trials[1].refusal, testing::HasSubstr("1048576"));
  EXPECT_EQ(trials[2].refusal, "");
  EXPECT_THAT(results[0].best, ElementsAre(testing::AnyOf(16, 32)));
}

TEST_F(Tune, EveryTimedRunOfAnAtomicAppendStartsFromTheCallersCounter) {
  REQUIRE(atomics);
  REQUIRE(reports);
  const wk::Kernel append = [](wk::Span<std::uint32_t> count, wk::Span<int> list) {
    const auto place = wk::atomic_add(count[0], 1U);
    WK_ASSERT(place < list.size());
    list[place] = 7;
  };
  const auto count = device().zeros<std::uint32_t>(1);
  const auto list = device().empty<int>(64);
  tune([&](std::uint32_t threads) {
    device().launch(append, wk::Groups{64 / threads, threads}, count, list);
  });
  EXPECT_THAT(count.download(), ElementsAre(64));
  EXPECT_THAT(list.download(), Each(7));
}

TEST_F(Tune, SeveralCommandsWithScratchMemoryOnAnotherQueueRunOnce) {
  const auto x = device().upload(std::vector<int>(64, 1));
  const wk::Queue queue(device());
  device().launch(increment, wk::Groups{4, 16}, x);
  queue.run([&] {
    tune([&](std::uint32_t threads) {
      const auto scratch = device().zeros<int>(64);
      scratch.copy_from(x);
      device().launch(increment, wk::Groups{64 / threads, threads}, scratch);
      x.copy_from(scratch);
    });
  });
  EXPECT_THAT(x.download(), Each(3));
}

TEST_F(Tune, AnImageThatIsUpdatedInPlaceIsUpdatedOnce) {
  const wk::Kernel brighten = [](wk::ImageView<wk::Vec4f> image) {
    const auto at = wk::vec(wk::cast<int>(wk::global_id().x), 0);
    image.write(at, image.read(at) + 1.F);
  };
  const wk::Image image(device(), wk::ImageFormat::r32_float, 64, 1);
  image.upload(std::vector<float>(64, 2));
  tune([&](std::uint32_t threads) {
    device().launch(brighten, wk::Groups{64 / threads, threads}, image);
  });
  EXPECT_THAT(image.download<float>(), Each(3));
}

TEST_F(Tune, AFaultIsThrownAndLeavesTheDataAsItWas) {
  REQUIRE(reports);
  const wk::Kernel faulty = [](wk::Span<int> x) {
    x[wk::global_id().x] += 1;
    WK_ASSERT(x.size() == 0U);
  };
  const auto x = device().zeros<int>(16);
  EXPECT_TRUE(throws(wk::ErrorCode::kernel_fault, "x.size() == 0U", [&] {
    tune([&](std::uint32_t threads) { device().launch(faulty, wk::Groups{1, threads}, x); });
  }));
  EXPECT_THAT(x.download(), Each(0));
}

}  // namespace
