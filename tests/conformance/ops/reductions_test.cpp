// Reductions and running sums against float64 on the host.
#include "conformance/ops/views.h"

namespace {

using testing::ElementsAre;

Numbers total(const Numbers& line) {
  return {static_cast<double>(std::accumulate(line.begin(), line.end(), 0.0L))};
}
Numbers running(Numbers line) {
  long double sum = 0;
  for (double& value : line) value = static_cast<double>(sum += value);
  return line;
}
Numbers greatest(const Numbers& line) { return {std::ranges::max(line)}; }
Numbers least(const Numbers& line) { return {std::ranges::min(line)}; }
Numbers place_of_greatest(const Numbers& line) {
  return {static_cast<double>(std::ranges::max_element(line) - line.begin())};
}

/// For sums of `terms` random values of either sign.
testing::AssertionResult sums_match(const wk::Tensor& actual, const Numbers& expected,
                                    std::uint64_t terms) {
  return matches(actual, expected, 16, std::sqrt(terms));
}

/// A tensor and an axis for each way of going along one: long and short, along memory and across
/// it, with many outer axes, and with no neighbours at all.
std::vector<std::pair<wk::Tensor, int>> layouts() {
  const auto make = [](const wk::Shape& shape) { return random_tensor(DType::f32, shape, 1); };
  return {{make({3, 20011}), 1},
          {make({301, 7}), 1},
          {make({2, 700, 37}), 1},
          {make({9000, 3}), 0},
          {make({3, 4, 5, 40}).permute({2, 0, 3, 1}), 2},
          {make({5, 200}).slice(1, 1, 66, 3), 1}};
}

class Reductions : public ForType {};
INSTANTIATE_TEST_SUITE_P(, Reductions,
                         testing::Values(DType::boolean, DType::i8, DType::u64, DType::bf16,
                                         DType::f32, DType::f64, DType::f8e5m2),
                         ForType::name);

TEST_P(Reductions, AreRightForAnyLength) {
  if (!wk::is_float(type)) {
    REQUIRE_TYPE(std::int64_t);
  }
  for (const std::size_t n : {1000, 40003}) {
    const wk::Tensor a = random_tensor(type, {n}, 2, -3, 3);
    EXPECT_EQ(wk::sum(a).shape(), wk::Shape{});
    EXPECT_TRUE(sums_match(wk::sum(a), along(a, 0, total), n));
    // Whatever pads the last tile must not win.
    const wk::Tensor far = random_tensor(type, {n}, 3, 2, 100);
    EXPECT_EQ(to_host(wk::min(far)), along(far, 0, least));
  }
  const wk::Tensor a = random_tensor(type, {1000}, 4, -3, 3);
  EXPECT_TRUE(sums_match(wk::cumsum(a), along(a, 0, running), 1000));
}

TEST(AnyAxis, Sum) {
  for (const auto& [a, axis] : layouts()) {
    EXPECT_TRUE(sums_match(wk::sum(a, {.axis = axis}), along(a, axis, total), a.shape()[axis]));
  }
}

TEST(AnyAxis, Argmax) {
  REQUIRE_TYPE(std::int64_t);
  for (const auto& [a, axis] : layouts()) {
    EXPECT_EQ(to_host(wk::argmax(a, {.axis = axis})), along(a, axis, place_of_greatest));
  }
}

TEST(AnyAxis, Cumsum) {
  for (const auto& [a, axis] : layouts()) {
    EXPECT_TRUE(
        sums_match(wk::cumsum(a, {.axis = axis}), along(a, axis, running), a.shape()[axis]));
  }
  const wk::Tensor tall = random_tensor(DType::f32, {is_slow_device() ? 300 : 9001, 40}, 5);
  const Numbers expected = along(tall, 0, running);
  EXPECT_TRUE(sums_match(wk::cumsum(tall, {.axis = 0, .out = tall}), expected, tall.shape()[0]));
}

TEST(Reduction, OfAllElementsTakesViews) {
  const wk::Tensor a =
      random_tensor(DType::f32, {6, 9, 40}, 6, -9, -1).slice(2, 3, 33).transposed();
  const Numbers values = elements_of(a);
  EXPECT_TRUE(matches(wk::sum(a), total(values), 8));
  EXPECT_EQ(to_host(wk::max(a)), greatest(values));
  EXPECT_TRUE(
      matches(wk::dot(a, wk::copy(a)), total(pairwise(a, a, a.shape(), std::multiplies{})), 8));
  EXPECT_THAT(to_host(wk::sum(floats({1.5}).broadcast_to({10, 100}))), ElementsAre(1500));
  REQUIRE_TYPE(std::int64_t);
  EXPECT_EQ(to_host(wk::argmax(a)), place_of_greatest(values));
}

TEST(Reduction, KeepsItsAxisAndWritesIntoAView) {
  const wk::Tensor a = floats({1, 2, 3, 4, 5, 6}, {2, 3});
  EXPECT_EQ(wk::sum(a, {.keep_axis = true}).shape(), (wk::Shape{1, 1}));
  const wk::Tensor whole = device().zeros(DType::f32, {3, 2});
  wk::prod(a, {.axis = 0, .out = whole.select(1, 1)});
  EXPECT_THAT(to_host(whole), ElementsAre(0, 4, 0, 10, 0, 18));
  wk::prod(a, {.axis = -1, .keep_axis = true, .out = a.slice(1, 0, 1)});
  EXPECT_THAT(to_host(a), ElementsAre(6, 2, 3, 120, 5, 6));
}

TEST(Reduction, OfNothingIsNeutralAndOfOneIsThat) {
  const wk::Tensor none = device().zeros(DType::f32, {3, 0});
  EXPECT_THAT(to_host(wk::sum(none)), ElementsAre(0));
  EXPECT_THAT(to_host(wk::dot(none, none)), ElementsAre(0));
  EXPECT_THAT(to_host(wk::prod(none, {.axis = 1})), ElementsAre(1, 1, 1));
  EXPECT_EQ(wk::max(none, {.axis = 0}).shape(), wk::Shape{0});
  EXPECT_EQ(wk::cumsum(none).shape(), none.shape());
  EXPECT_THAT(to_host(wk::sum(floats({7}, {}))), ElementsAre(7));
}

TEST(Reduction, ANaNWinsAndSoDoesTheFirstOfEquals) {
  REQUIRE_TYPE(std::int64_t);
  constexpr std::size_t n = 20011;
  Numbers values(3 * n, -infinity);
  values[n + 17000] = values[n + 4099] = values[n + 4100] = values[n + 6147] = -1;
  values[2 * n + 19000] = values[2 * n + 9000] = not_a_number;
  values[2 * n] = infinity;
  const wk::Tensor a = floats(values, {3, n});
  EXPECT_THAT(to_host(wk::argmax(a, {.axis = 1})), ElementsAre(0, 4099, 9000));
  EXPECT_TRUE(matches(wk::max(a, {.axis = 1}), {-infinity, -1, not_a_number}));
  EXPECT_TRUE(matches(wk::min(a), {not_a_number}));
  EXPECT_TRUE(matches(wk::cumsum(a.select(0, 0)), Numbers(n, -infinity)));
}

TEST(Reduction, OfIntegersTakes64Bits) {
  REQUIRE_TYPE(std::int8_t);
  REQUIRE_TYPE(std::int64_t);
  const wk::Tensor a = to_device(DType::i8, Numbers(9, -100), {9});
  EXPECT_THAT(wk::sum(a).download<std::int64_t>(), ElementsAre(-900));
  EXPECT_THAT(wk::prod(a).download<std::int64_t>(), ElementsAre(-1'000'000'000'000'000'000));
  EXPECT_THAT(wk::max(a).download<std::int8_t>(), ElementsAre(-100));
  const wk::Tensor large = device().tensor(std::vector<std::uint32_t>(100'000, UINT32_MAX));
  const std::vector<std::uint64_t> sums = wk::cumsum(large).download<std::uint64_t>();
  for (std::uint64_t i = 0; i < sums.size(); ++i) ASSERT_EQ(sums[i], (i + 1) * UINT32_MAX);
}

TEST(Reduction, StaysAccurateAndRepeatableOnALongInput) {
  const std::size_t n = is_slow_device() ? 600'000 : 20'000'000;
  const wk::Tensor tenths = wk::fill(device().empty(DType::f32, {n}), 0.1F);
  const double exact = 0.1F * static_cast<double>(n);
  EXPECT_TRUE(matches(wk::sum(tenths), {exact}, 8));
  EXPECT_TRUE(
      matches(wk::sum(tenths.reshape({n / 2, 2}), {.axis = 0}), {exact / 2, exact / 2}, 32));
  EXPECT_TRUE(matches(wk::cumsum(tenths), running(Numbers(n, 0.1F)), 8));

  const wk::Tensor a = random_tensor(DType::f32, {n / 4}, 7);
  EXPECT_EQ(wk::sum(a).download<float>(), wk::sum(a).download<float>());
  EXPECT_TRUE(wk::cumsum(a).download<float>() == wk::cumsum(a).download<float>());
}

TEST(Cumsum, RunsAgainInAGraph) {
  const wk::Tensor a = floats(Numbers(40003, 1));
  const wk::Tensor sums = device().empty(DType::f32, {40003});
  const wk::Graph step(device(), [&] { wk::cumsum(a, {.out = sums}); });
  step.launch();
  wk::fill(a, 2);
  step.launch();
  EXPECT_TRUE(matches(sums, running(Numbers(40003, 2))));
}

TEST(Dot, TakesAnAxisAndMixedTypes) {
  REQUIRE_TYPE(wk::Float16);
  const wk::Tensor a = random_tensor(DType::f16, {70, 90}, 8);
  const wk::Tensor b = random_tensor(DType::f32, {90, 70}, 9).transposed();
  const Numbers products = pairwise(a, b, a.shape(), std::multiplies{});
  EXPECT_TRUE(sums_match(wk::dot(a, b, {.axis = 1}), along(products, a.shape(), 1, total), 90));
  // The sum passes the greatest f16 before it comes back.
  Numbers swing(600, -229);
  std::fill(swing.begin() + 300, swing.end(), 228);
  EXPECT_THAT(to_host(wk::dot(to_device(DType::f16, swing, {600}),
                              to_device(DType::f16, Numbers(600, 1), {600}))),
              ElementsAre(-300));
}

TEST(CosineSimilarity, BroadcastsAndGivesZeroForAZeroVector) {
  for (const std::size_t n : {50, 9001}) {
    const wk::Tensor a = random_tensor(DType::f32, {3, 1, n}, 10, -1, 2);
    const wk::Tensor b = random_tensor(DType::f32, {2, n}, 11, -1, 2);
    const auto dots = [&](const wk::Tensor& x, const wk::Tensor& y) {
      return along(pairwise(x, y, {3, 2, n}, std::multiplies{}), {3, 2, n}, 2, total);
    };
    Numbers expected = dots(a, b);
    for (std::size_t i = 0; i < 6; ++i) expected[i] /= std::sqrt(dots(a, a)[i] * dots(b, b)[i]);
    EXPECT_TRUE(matches(wk::cosine_similarity(a, b), expected, 16, 1));
  }
  EXPECT_THAT(to_host(wk::cosine_similarity(floats({0, 0}), floats({1, 2}))), ElementsAre(0));
}

}  // namespace
