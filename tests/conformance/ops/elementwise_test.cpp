// The operations on each element alone, against float64 on the host.
#include <numbers>

#include "conformance/ops/views.h"

namespace {

using testing::ElementsAre;

double logistic(double x) { return 1 / (1 + std::exp(-x)); }

class Elementwise : public ForType {};
INSTANTIATE_TEST_SUITE_P(, Elementwise,
                         testing::Values(DType::i8, DType::u32, DType::i64, DType::f16, DType::bf16,
                                         DType::f32, DType::f64, DType::f8e4m3),
                         ForType::name);
class Activations : public ForType {};
INSTANTIATE_TEST_SUITE_P(, Activations, testing::Values(DType::bf16, DType::f32, DType::f64),
                         ForType::name);

TEST_P(Elementwise, ArithmeticIsRightForAnyLength) {
  for (const std::size_t n : {0, 1, 5, 4096, 20011}) {
    const wk::Tensor a = random_tensor(type, {n}, 1, 5, 11);
    const wk::Tensor b = random_tensor(type, {n}, 2, -5, 5);
    EXPECT_EQ(wk::add(a, b).dtype(), type);
    EXPECT_TRUE(matches(wk::add(a, b), pairwise(a, b, {n}, std::plus{}), 1));
    EXPECT_TRUE(matches(wk::mul(a, b), pairwise(a, b, {n}, std::multiplies{}), 1));
  }
}

TEST_P(Activations, FollowTheirFormulas) {
  const wk::Tensor a = random_tensor(type, {301}, 3, -6, 6);
  const wk::Tensor b = random_tensor(type, {301}, 4, 1, 3);
  const auto expect = [&](const wk::Tensor& actual, double (*formula)(double, double)) {
    return matches(actual, pairwise(a, b, {301}, formula), 16, 1);
  };
  EXPECT_TRUE(expect(wk::sub(a, b), [](double x, double y) { return x - y; }));
  EXPECT_TRUE(expect(wk::div(a, b), [](double x, double y) { return x / y; }));
  EXPECT_TRUE(expect(wk::scale(a, 0.1), [](double x, double) { return 0.1 * x; }));
  EXPECT_TRUE(expect(wk::saxpy(-0.3, a, b), [](double x, double y) { return y - 0.3 * x; }));
  EXPECT_TRUE(expect(wk::relu(a), [](double x, double) { return std::max(x, 0.0); }));
  EXPECT_TRUE(expect(wk::sigmoid(a), [](double x, double) { return logistic(x); }));
  EXPECT_TRUE(expect(wk::tanh(a), [](double x, double) { return std::tanh(x); }));
  EXPECT_TRUE(expect(wk::silu(a), [](double x, double) { return x * logistic(x); }));
  EXPECT_TRUE(expect(wk::swiglu(a, b), [](double x, double y) { return x * logistic(x) * y; }));
  EXPECT_TRUE(expect(wk::gelu(a),
                     [](double x, double) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }));
  EXPECT_TRUE(expect(wk::gelu(a, {.approximate = true}), [](double x, double) {
    return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
  }));
}

TEST(Activation, ReachesItsLimitsAndKeepsNaN) {
  const wk::Tensor a = floats({-infinity, -1e30, not_a_number, 0x1p100, infinity});
  const Numbers ramp{0, 0, not_a_number, 0x1p100, infinity};
  EXPECT_TRUE(matches(wk::relu(a), ramp));
  EXPECT_TRUE(matches(wk::silu(a), ramp, 4));
  EXPECT_TRUE(matches(wk::gelu(a), ramp, 4));
  EXPECT_TRUE(matches(wk::gelu(a, {.approximate = true}), ramp, 4));
  EXPECT_TRUE(matches(wk::sigmoid(a), {0, 0, not_a_number, 1, 1}, 4));
  EXPECT_TRUE(matches(wk::tanh(a), {-1, -1, not_a_number, 1, 1}, 4));
}

TEST(Arithmetic, TakesViewsAndBroadcasts) {
  auto next = [seed = 0U](const wk::Shape& shape) mutable {
    return random_tensor(DType::f32, shape, ++seed);
  };
  const wk::Tensor a = next({3, 70, 67});
  for (const wk::Tensor& b :
       {next({67}), next({70, 1}), next({}), next({3, 1, 67}), next({3, 67, 70}).transposed(),
        next({67, 70, 3}).permute({2, 1, 0}), next({3, 70, 80}).slice(2, 5, 67),
        next({3, 70, 140}).slice(2, 1, 67, 2)}) {
    EXPECT_TRUE(matches(wk::sub(a, b), pairwise(a, b, a.shape(), std::minus{})));
  }
  const wk::Tensor column = next({70, 1});
  const wk::Tensor row = next({67});
  EXPECT_TRUE(matches(wk::sub(column, row), pairwise(column, row, {70, 67}, std::minus{})));
  EXPECT_EQ(wk::sub(column, next({0})).shape(), (wk::Shape{70, 0}));
}

TEST(Arithmetic, WritesIntoViewsAndOverItsOperands) {
  const wk::Tensor whole = floats(Numbers(12, -1), {3, 4});
  const wk::Tensor out = whole.slice(1, 1, 2).transposed();
  EXPECT_TRUE(wk::add(floats({1, 2, 3}), floats({10, 20}, {2, 1}), {.out = out}).is_same_view(out));
  EXPECT_THAT(to_host(whole), ElementsAre(-1, 11, 21, -1, -1, 12, 22, -1, -1, 13, 23, -1));

  constexpr std::size_t n = 9001;
  const wk::Tensor a = floats(counting<double>(n));
  wk::add(a, a, {.out = a});
  wk::add(a.slice(0, 0, n - 1), floats({1}), {.out = a.slice(0, 1, n - 1)});
  Numbers expected{0};
  while (expected.size() < n) expected.push_back(2.0 * static_cast<double>(expected.size()) - 1);
  EXPECT_TRUE(matches(a, expected));
}

TEST(Arithmetic, MixesTypesAsNumPyDoes) {
  REQUIRE_TYPE(double);
  REQUIRE_TYPE(std::int8_t);
  REQUIRE_TYPE(wk::Float16);
  const wk::Tensor whole = to_device(DType::i32, {7, -16777217, 0}, {3});
  EXPECT_THAT(wk::add(whole, floats({0.5})).download<double>(), ElementsAre(7.5, -16777216.5, 0.5));
  EXPECT_TRUE(matches(wk::div(whole, to_device(DType::i32, {2, 0, 0}, {3})),
                      {3.5, -infinity, not_a_number}, 3));
  EXPECT_THAT(wk::relu(whole).download<std::int32_t>(), ElementsAre(7, 0, 0));
  const wk::Tensor bytes = to_device(DType::i8, {100, -128}, {2});
  EXPECT_THAT(wk::add(bytes, bytes).download<std::int8_t>(), ElementsAre(-56, 0));
  EXPECT_THAT(wk::scale(bytes, 0.5).download<wk::Float16>(), ElementsAre(50, -64));
  const wk::Tensor p = to_device(DType::boolean, {1, 1, 0}, {3});
  const wk::Tensor q = to_device(DType::boolean, {1, 0, 0}, {3});
  EXPECT_THAT(to_host(wk::add(p, q).reinterpret(DType::u8)), ElementsAre(1, 1, 0));
  EXPECT_THAT(wk::mul(p, q).download<bool>(), ElementsAre(true, false, false));
}

TEST(Arithmetic, RunsAgainInAGraph) {
  const wk::Tensor a = floats({1, 2, 3, 4}, {2, 2});
  const wk::Graph step(device(), [&] { wk::add(a, a.transposed(), {.out = a}); });
  step.launch();
  step.launch();
  EXPECT_THAT(to_host(a), ElementsAre(4, 10, 10, 16));
}

TEST(Copy, TransposesElementsOfEverySize) {
  for (const DType type : {DType::f8e5m2, DType::bf16, DType::f32, DType::f64}) {
    if (!device().info().supports(type)) continue;
    const wk::Tensor a = random_tensor(type, {2, 80, 131}, 5);
    EXPECT_EQ(to_host(wk::transpose(a)), elements_of(a.transposed())) << wk::to_string(type);
  }
  const wk::Tensor thin = random_tensor(DType::f32, {1500, 3}, 6);
  EXPECT_EQ(to_host(wk::transpose(thin)), elements_of(thin.transposed()));
  EXPECT_EQ(to_host(wk::transpose(wk::transpose(thin))), to_host(thin));
}

TEST(Copy, TakesAnyRank) {
  const wk::Tensor heads = random_tensor(DType::f32, {2, 17, 3, 8}, 7).permute({0, 2, 1, 3});
  EXPECT_EQ(to_host(wk::copy(heads)), elements_of(heads));
  const wk::Tensor reversed =
      random_tensor(DType::f32, {2, 3, 2, 2, 3, 2, 2, 3}, 8).permute({7, 6, 5, 4, 3, 2, 1, 0});
  EXPECT_EQ(to_host(wk::copy(reversed)), elements_of(reversed));
  EXPECT_THAT(to_host(wk::copy(floats({1, 2}), {.out = device().empty(DType::f32, {2, 2})})),
              ElementsAre(1, 2, 1, 2));
}

TEST(Copy, KeepsEveryBit) {
  REQUIRE_TYPE(std::uint16_t);
  const wk::Tensor bits = device().tensor(counting<std::uint16_t>(65536), {256, 256});
  EXPECT_EQ(to_host(wk::transpose(bits.reinterpret(DType::f16)).reinterpret(DType::u16)),
            elements_of(bits.transposed()));
}

TEST(Cast, ConvertsAsAKernelDoes) {
  REQUIRE_TYPE(std::int8_t);
  REQUIRE_TYPE(std::int64_t);
  const wk::Tensor a = floats({-1.75, 0.25, 1000, not_a_number, 0});
  EXPECT_THAT(to_host(wk::cast(a, DType::i8)), ElementsAre(-1, 0, 127, 0, 0));
  EXPECT_THAT(to_host(wk::cast(a, DType::boolean)), ElementsAre(1, 1, 1, 1, 0));
  EXPECT_TRUE(matches(wk::cast(a, DType::f8e4m3), {-1.75, 0.25, 448, not_a_number, 0}));
  const wk::Tensor wide = device().tensor(std::array<std::uint32_t, 2>{0xFFFFFFFF, 300});
  EXPECT_THAT(to_host(wk::cast(wide, DType::i64)), ElementsAre(4294967295, 300));
  EXPECT_THAT(to_host(wk::cast(wide, DType::i8)), ElementsAre(-1, 44));
}

TEST(Fill, SetsOnlyItsViewAndIsExact) {
  const wk::Tensor a = device().zeros(DType::f32, {2, 3});
  wk::fill(a.select(1, 1), -infinity);
  EXPECT_THAT(to_host(a), ElementsAre(0, -infinity, 0, 0, -infinity, 0));
  EXPECT_EQ(wk::fill(device().zeros(DType::f32, {3, 0}), 1).size(), 0);
  REQUIRE_TYPE(std::int8_t);
  REQUIRE_TYPE(std::int64_t);
  const auto filled = [](DType type, auto value) {
    return wk::fill(device().empty(type, {1}), value);
  };
  EXPECT_EQ(filled(DType::i64, INT64_MIN + 1).download<std::int64_t>()[0], INT64_MIN + 1);
  EXPECT_THAT(to_host(filled(DType::i8, -128.0)), ElementsAre(-128));
  EXPECT_THAT(to_host(filled(DType::boolean, true)), ElementsAre(1));
  EXPECT_THAT(to_host(filled(DType::f8e5m2, -infinity)), ElementsAre(-infinity));
  EXPECT_THAT(to_host(filled(DType::f8e4m3, 448)), ElementsAre(448));
}

}  // namespace
