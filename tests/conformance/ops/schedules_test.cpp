// Every schedule that the streaming operations offer to the tuner gives the usual one's results.
#include <ranges>

#include "conformance/ops/views.h"
#include "scratch.h"

namespace {

using wk::Tensor;

class Schedules : public testing::Test {
 protected:
  /// `size` is as for `matches`.
  void expect_all_agree(const std::string& name, const std::function<Tensor()>& operation,
                        double size = 0) {
    SCOPED_TRACE(name);
    const Numbers expected = to_host(operation());
    std::vector<wk::TuneResult> results = wk::tune(device(), operation);
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results[0].name, name);
    EXPECT_GE(results[0].trials.size(), 4);
    // The usual schedule comes last, and stays for later tests.
    for (const wk::TuneTrial& trial : std::views::reverse(results[0].trials)) {
      results[0].best = trial.schedule;
      wk::save_tuning(folder_.path("tuning.json"), results);
      wk::load_tuning(folder_.path("tuning.json"));
      EXPECT_TRUE(matches(operation(), expected, 16, size)) << "with " << trial.schedule[0];
    }
  }

  void SetUp() override {
    if (is_slow_device()) GTEST_SKIP() << "this device would take minutes";
  }

 private:
  wk::test::ScopedVariable no_cache_{"WAVEKILN_CACHE_MB", "0"};
  wk::test::ScratchFolder folder_;
};

TEST_F(Schedules, OfOperationsOnEachElementAgree) {
  const Tensor a = random_tensor(DType::f32, {301, 222}, 1);
  const Tensor indices = random_tensor(DType::i32, {400}, 2, 0, 301);
  expect_all_agree("mul", [&] { return wk::mul(a, a); });
  expect_all_agree("transpose", [&] { return wk::transpose(a); });
  expect_all_agree("rope", [&] { return wk::rope(a); }, 2);
  expect_all_agree("embedding", [&] { return wk::embedding(a, indices); });
}

TEST_F(Schedules, OfOperationsAlongAnAxisAgree) {
  const Tensor a = random_tensor(DType::f32, {301, 222}, 3);
  const Tensor flat = a.reshape({a.size()});
  expect_all_agree("sum", [&] { return wk::sum(a); }, 300);
  expect_all_agree("max", [&] { return wk::max(a, {.axis = 0}); });
  expect_all_agree("cumsum", [&] { return wk::cumsum(flat); }, 300);
  expect_all_agree("softmax", [&] { return wk::softmax(flat); });
  expect_all_agree("rms_norm", [&] { return wk::rms_norm(a); });
}

TEST_F(Schedules, AreNotTimedForASmallProblem) {
  EXPECT_TRUE(wk::tune(device(), [] { wk::relu(floats({1, 2})); }).empty());
}

}  // namespace
