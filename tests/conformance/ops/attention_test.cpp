// Attention against float64 on the host.
#include "conformance/ops/views.h"
#include "ops/attention/problem.h"

namespace {

using std::size_t;
using wk::ErrorCode;
using wk::Tensor;

/// For tensors of four axes.
Numbers host_attention(const Tensor& q, const Tensor& k, const Tensor& v,
                       const wk::AttentionOptions& options) {
  const size_t batches = q.shape()[0];
  const size_t heads = q.shape()[1];
  const size_t queries = q.shape()[2];
  const size_t width = q.shape()[3];
  const size_t keys = k.shape()[2];
  const size_t value_width = v.shape()[3];
  const Numbers qs = elements_of(q);
  const Numbers ks = elements_of(k);
  const Numbers vs = elements_of(v);
  const Numbers mask =
      options.mask ? elements_of(options.mask->broadcast_to({batches, heads, queries, keys}))
                   : Numbers{};
  const bool selects = options.mask && options.mask->dtype() == DType::boolean;
  const Numbers lengths = options.key_lengths
                              ? elements_of(options.key_lengths->broadcast_to({batches}))
                              : Numbers(batches, infinity);
  Numbers result(batches * heads * queries * value_width);
  for (size_t row = 0; row < batches * heads * queries; ++row) {
    const size_t first_key = row / queries / (heads / k.shape()[1]) * keys;
    double seen = std::clamp<double>(lengths[row / queries / heads], 0, static_cast<double>(keys));
    if (options.causal)
      seen = std::max(seen - static_cast<double>(queries - 1 - row % queries), 0.0);
    Numbers scores(static_cast<size_t>(seen));
    double peak = -infinity;
    for (size_t j = 0; j < scores.size(); ++j) {
      const double* const x = qs.data() + row * width;
      double score = std::inner_product(x, x + width, ks.data() + (first_key + j) * width, 0.0) *
                     options.scale.value_or(1 / std::sqrt(width));
      if (!mask.empty())
        score += selects ? (mask[row * keys + j] != 0 ? 0 : -infinity) : mask[row * keys + j];
      peak = std::max(peak, scores[j] = score);
    }
    if (peak == -infinity) continue;
    double total = 0;
    for (double& score : scores) total += score = std::exp(score - peak);
    double* const out = result.data() + row * value_width;
    for (size_t j = 0; j < scores.size(); ++j) {
      const double* const value = vs.data() + (first_key + j) * value_width;
      const double weight = scores[j] / total;
      for (size_t i = 0; i < value_width; ++i) out[i] += weight * value[i];
    }
  }
  return result;
}

/// The type that the device's fastest path takes.
DType usual_type() {
  return device().info().is_gpu() && device().info().supports(DType::bf16) ? DType::bf16
                                                                           : DType::f32;
}

struct Case {
  DType type = usual_type();
  size_t batches = 1;
  size_t heads = 2;
  size_t key_heads = heads;
  size_t queries = 37;
  size_t keys = 53;
  size_t width = 16;
  size_t value_width = width;

  // Scores spread over several units, so that a wrong weight shows.
  Tensor q = random_tensor(type, {batches, heads, queries, width}, 1, -3, 3);
  Tensor k = random_tensor(type, {batches, key_heads, keys, width}, 2, -3, 3);
  Tensor v = random_tensor(type, {batches, key_heads, keys, value_width}, 3, -1, 1);

  [[nodiscard]] testing::AssertionResult matches(const Tensor& result,
                                                 const wk::AttentionOptions& options) const {
    // Weights of 16 bits are rounded, and so is the result.
    const double tolerance = wk::size_of(type) == 2 ? epsilon_of(type) : 128 * epsilon_of(type);
    return all_close(to_host(result), host_attention(q, k, v, options), tolerance)
           << " for " << wk::to_string(q.shape()) << " and " << wk::to_string(v.shape())
           << (options.causal ? ", causal" : "");
  }
  [[nodiscard]] testing::AssertionResult is_right(const wk::AttentionOptions& options = {}) const {
    return matches(wk::attention(q, k, v, options), options);
  }
};

class AttentionOf : public testing::TestWithParam<DType> {};
INSTANTIATE_TEST_SUITE_P(, AttentionOf,
                         testing::Values(DType::f16, DType::bf16, DType::f32, DType::f64),
                         [](const auto& param) { return std::string(wk::to_string(param.param)); });

TEST_P(AttentionOf, OddSizesAreRight) {
  if (!device().info().supports(GetParam())) GTEST_SKIP() << "the device lacks the type";
  EXPECT_TRUE(
      (Case{.type = GetParam(), .width = 13, .value_width = 21}.is_right({.causal = true})));
}

TEST(Attention, HeadsShareKeysInGroups) {
  EXPECT_TRUE((Case{.batches = 2, .heads = 4, .key_heads = 2}.is_right({.scale = 0.1})));
  EXPECT_TRUE((Case{.heads = 6, .key_heads = 2, .queries = 5}.is_right({.causal = true})));
}

class AttentionWidth : public testing::TestWithParam<size_t> {};
INSTANTIATE_TEST_SUITE_P(, AttentionWidth, testing::Values(64, 80, 96, 128, 192, 256));

TEST_P(AttentionWidth, ManyTilesAreRight) {
  if (!device().info().is_gpu()) {
    if (GetParam() != 256) GTEST_SKIP() << "the widest will do here";
    EXPECT_TRUE((Case{.heads = 1, .queries = 9, .keys = 20, .width = 256}.is_right()));
    return;
  }
  const Case sizes{.queries = 333, .keys = 401, .width = GetParam()};
  EXPECT_TRUE(sizes.is_right());
  EXPECT_TRUE(sizes.is_right({.causal = true}));
}

TEST(Attention, MoreTilesThanTheDeviceHoldsAreRight) {
  if (is_slow_device()) GTEST_SKIP() << "it is sized for real hardware";
  const Case sizes{
      .batches = 2, .heads = device().info().is_gpu() ? 15U : 1U, .queries = 600, .keys = 600};
  EXPECT_TRUE(sizes.is_right({.causal = true}));
}

TEST(Attention, EveryScheduleGivesTheSame) {
  const Case sizes{.heads = 1, .queries = 40, .keys = 70};
  const auto three = [](const Tensor& x) { return x.select(0, 0); };
  for (const wk::ops::AttentionSchedule schedule :
       {wk::ops::AttentionSchedule{16, 16, 1, true, true},
        {16, 16, 7, false, true},
        {16, 32, 2, true, false}}) {
    const Tensor out = filled_tensor(sizes.type, sizes.q.shape(), 77);
    wk::ops::launch_attention({.q = three(sizes.q),
                               .k = three(sizes.k),
                               .v = three(sizes.v),
                               .out = three(out),
                               .queries = 40,
                               .causal = true,
                               .scale = 0.25},
                              schedule);
    EXPECT_TRUE(sizes.matches(out, {.causal = true})) << schedule.parts;
  }
}

TEST(Attention, AQueryThatSeesNoKeyGivesZeros) {
  const Case sizes{.batches = 2};
  Numbers seen = random_numbers(DType::u8, size_t{2} * 37 * 53, 4, 0, 2);
  std::fill_n(seen.begin() + 53, 53, 0);
  if (device().info().supports(DType::u8)) {
    EXPECT_TRUE(sizes.is_right({.mask = to_device(DType::boolean, seen, {2, 1, 37, 53})}));
  }
  for (double& value : seen) value = value != 0 ? 0 : -infinity;
  EXPECT_TRUE(sizes.is_right({.mask = to_device(DType::f32, seen, {2, 37, 53})}));
  // The first queries stand before the first key.
  EXPECT_TRUE((Case{.queries = 60}.is_right({.causal = true})));
  EXPECT_THAT(to_host(wk::attention(sizes.q, sizes.k.slice(2, 0, 0), sizes.v.slice(2, 0, 0))),
              testing::Each(0));
}

TEST(Attention, NumbersInAMaskAreAddedToTheScores) {
  const Case sizes{.batches = 2, .heads = 4, .key_heads = 2, .queries = 3};
  Numbers bias = random_numbers(DType::f32, size_t{4} * 53, 4, -4, 4);
  bias[7] = std::numeric_limits<float>::lowest();
  EXPECT_TRUE(sizes.is_right(
      {.causal = true, .mask = to_device(DType::f32, bias, {4, 1, 53}), .scale = -0.2}));
}

TEST(Attention, DecodingReadsOnlyTheUsedPartOfACache) {
  const size_t room = is_slow_device() ? 100 : 2500;
  const size_t width = device().info().is_gpu() ? 128 : 16;
  for (const size_t queries : {1, 3}) {
    Case sizes{
        .batches = 3, .heads = 4, .key_heads = 1, .queries = queries, .keys = room, .width = width};
    const std::vector<size_t> lengths{room - 21, 0, 5};
    for (Tensor* cache : {&sizes.k, &sizes.v}) {
      Numbers values = to_host(*cache);
      for (size_t i = 0; i < values.size(); ++i) {
        if (i / width % room >= lengths[i / width / room]) values[i] = NAN;
      }
      *cache = to_device(sizes.type, values, cache->shape());
    }
    EXPECT_TRUE(sizes.is_right(
        {.causal = true,
         .key_lengths = to_device(DType::i32, {lengths.begin(), lengths.end()}, {3})}));
    sizes.q = sizes.q.slice(0, 0, 1);
    sizes.k = sizes.k.slice(0, 0, 1).slice(2, 0, lengths[0]);
    sizes.v = sizes.v.slice(0, 0, 1).slice(2, 0, lengths[0]);
    EXPECT_TRUE(sizes.is_right({.causal = true}));
  }
}

TEST(Attention, LengthsOutsideTheCacheAreClamped) {
  const Tensor q = device().zeros(DType::f32, {1, 1});
  const Tensor k = to_device(DType::f32, {2, 4}, {2, 1});
  const auto mean_of_first = [&](DType type, double length) {
    return to_host(wk::attention(q, k, k, {.key_lengths = to_device(type, {length}, {})}));
  };
  EXPECT_TRUE(all_close(mean_of_first(DType::i32, -1), {0}, 0, 0));
  EXPECT_TRUE(all_close(mean_of_first(DType::i32, 9), {3}, 1e-6, 0));
  EXPECT_TRUE(all_close(mean_of_first(DType::u32, UINT32_MAX), {3}, 1e-6, 0));
}

TEST(Attention, TokensMayComeBeforeHeadsInMemory) {
  for (const size_t batches : {1, 2}) {
    Case sizes{.batches = batches};
    const auto by_tokens = [&](size_t tokens, unsigned seed) {
      return random_tensor(sizes.type, {batches, tokens, 2, 16}, seed, -1, 1).transposed(1, 2);
    };
    sizes.q = by_tokens(37, 1);
    sizes.k = by_tokens(53, 2);
    sizes.v = by_tokens(53, 3);
    EXPECT_TRUE(sizes.is_right({.out = by_tokens(37, 4)}));
  }
}

TEST(Attention, HugeScoresPickTheBestKey) {
  Case sizes;
  Numbers keys(size_t{2} * 53 * 16);
  for (size_t i = 0; i < keys.size(); i += 16)
    keys[i] = static_cast<double>(i / 16 * 29 % 53) * 0x1p24;
  sizes.k = to_device(sizes.type, keys, sizes.k.shape());
  sizes.q = random_tensor(sizes.type, sizes.q.shape(), 1, -1e6, 1e6);
  EXPECT_TRUE(sizes.is_right({.scale = 0.3}));
}

TEST(Attention, ShapesMayLackAxesOrBeEmpty) {
  const Case sizes{.heads = 1};
  const auto two = [](const Tensor& x) { return x.select(0, 0).select(0, 0); };
  const Tensor result = wk::attention(two(sizes.q), two(sizes.k), two(sizes.v));
  EXPECT_EQ(result.shape(), (wk::Shape{37, 16}));
  EXPECT_TRUE(sizes.matches(result, {}));
  EXPECT_EQ(wk::attention(sizes.q.slice(2, 0, 0), sizes.k, sizes.v).shape(),
            (wk::Shape{1, 1, 0, 16}));
}

TEST(Attention, MistakesAreNamed) {
  const auto zeros = [](const wk::Shape& shape) { return device().zeros(DType::f32, shape); };
  const auto refuses = [&](const std::string& words, const wk::Shape& k,
                           const wk::AttentionOptions& options = {}) {
    return throws(ErrorCode::invalid_argument, words,
                  [&] { wk::attention(zeros({2, 4, 5, 8}), zeros(k), zeros(k), options); });
  };
  EXPECT_TRUE(refuses("the widths of q and k differ: q is 2x4x5x8, k is 2x4x6x7", {2, 4, 6, 7}));
  EXPECT_TRUE(refuses("the heads of q are no multiple", {2, 3, 6, 8}));
  EXPECT_TRUE(refuses("the batch axes do not fit", {3, 4, 6, 8}));
  EXPECT_TRUE(refuses("the mask is 6x5, which does not broadcast to 2x4x5x6", {2, 4, 6, 8},
                      {.mask = zeros({6, 5})}));
  EXPECT_TRUE(refuses("the mask holds i32; cast it", {2, 4, 6, 8},
                      {.mask = device().zeros(DType::i32, {5, 6})}));
  EXPECT_TRUE(refuses("key_lengths holds f32", {2, 4, 6, 8}, {.key_lengths = zeros({2})}));
  EXPECT_TRUE(refuses("the scale is nan", {2, 4, 6, 8}, {.scale = NAN}));
  EXPECT_TRUE(refuses("must be finite in f32", {2, 4, 6, 8}, {.scale = 1e300}));
}

}  // namespace
