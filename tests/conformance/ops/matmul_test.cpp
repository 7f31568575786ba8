// The matrix product against float64 on the host.
#include "conformance/ops/views.h"

namespace {

using std::size_t;
using testing::ElementsAre;
using wk::ErrorCode;
using wk::Tensor;

/// Of [m, k] and [k, n], or of batches of them, of which either may have only one.
Numbers host_product(const Tensor& a, const Tensor& b) {
  const auto side = [](const Tensor& x, size_t back) {
    return back <= x.shape().rank() ? x.shape()[x.shape().rank() - back] : 1;
  };
  const size_t batches = std::max(side(a, 3), side(b, 3));
  const size_t m = side(a, 2);
  const size_t k = side(a, 1);
  const size_t n = side(b, 1);
  const Numbers x = elements_of(a.broadcast_to({batches, m, k}));
  const Numbers y = elements_of(b.broadcast_to({batches, k, n}));
  Numbers product(batches * m * n);
  for (size_t i = 0; i < batches * m; ++i) {
    double* const row = product.data() + i * n;
    for (size_t p = 0; p < k; ++p) {
      const double factor = x[i * k + p];
      const double* const other = y.data() + (i / m * k + p) * n;
      for (size_t j = 0; j < n; ++j) row[j] += factor * other[j];
    }
  }
  return product;
}

/// For sums of terms near 1: the error of each step, then the result's rounding.
testing::AssertionResult sums_close(const Tensor& actual, const Numbers& expected, size_t terms,
                                    double step = 0x1p-23) {
  return all_close(to_host(actual), expected, 16 * step * std::sqrt(terms) * std::log2(terms + 2),
                   epsilon_of(actual.dtype()));
}

class MatmulOf : public testing::TestWithParam<DType> {
 protected:
  void SetUp() override {
    if (!device().info().supports(type))
      GTEST_SKIP() << "the device has no " << wk::to_string(type);
  }

  [[nodiscard]] Tensor matrix(size_t rows, size_t cols, bool transposed, unsigned seed) const {
    const double high = wk::is_float(type) ? 1.99 : 100;
    const double low = wk::is_float(type) || wk::is_signed_integer(type) ? -high : 0;
    return transposed ? random_tensor(type, {cols, rows}, seed, low, high).transposed()
                      : random_tensor(type, {rows, cols}, seed, low, high);
  }

  /// `layout` says of a and of b whether it is a transposed view.
  void expect_product(size_t m, size_t n, size_t k, std::string_view layout = "nn",
                      unsigned split_k = 0) const {
    const Tensor a = matrix(m, k, layout[0] == 't', 5);
    const Tensor b = matrix(k, n, layout[1] == 't', 6);
    const DType result = wk::is_float8(type)                             ? DType::f32
                         : wk::is_integer(type) && wk::size_of(type) < 4 ? DType::i32
                                                                         : type;
    const Tensor c = filled_tensor(result, {m, n}, 77);
    wk::matmul(a, b, {.split_k = split_k, .out = c});
    const double step = wk::is_float8(type) ? 0x1p-15 : std::min(epsilon_of(type), 0x1p-23);
    EXPECT_TRUE(sums_close(c, host_product(a, b), k, step))
        << m << "x" << n << "x" << k << " " << layout << " in " << split_k;
  }

  const DType type = GetParam();
};
class FastMatmulOf : public MatmulOf {};

const auto type_name = [](const auto& param) { return std::string(wk::to_string(param.param)); };
INSTANTIATE_TEST_SUITE_P(, MatmulOf,
                         testing::Values(DType::i8, DType::u16, DType::i32, DType::u64,
                                         DType::f8e4m3, DType::f8e5m2, DType::f16, DType::bf16,
                                         DType::f32, DType::f64),
                         type_name);
INSTANTIATE_TEST_SUITE_P(, FastMatmulOf,
                         testing::Values(DType::i8, DType::f8e4m3, DType::f16, DType::bf16,
                                         DType::f32, DType::f64),
                         type_name);

TEST_P(MatmulOf, OddAndEmptyShapesAreRight) {
  expect_product(67, 35, 41);
  expect_product(0, 5, 3);
  expect_product(10, 0, 4);
  expect_product(1, 1, 300);
  if (type == DType::f32) expect_product(5, 6, 0);
}

TEST_P(FastMatmulOf, EitherSideMayBeAVectorOrTransposed) {
  if (device().info().is_gpu() || type == DType::f32 || type == DType::bf16) {
    expect_product(1, 300, 129, "nn");
    expect_product(1, 40, 1024, "nt");
    expect_product(300, 1, 64, "tn");
    expect_product(48, 32, 80, "tn");
  }
  expect_product(48, 80, 160, "nt");
}

TEST_P(FastMatmulOf, ManyTilesAreRight) {
  if (is_slow_device()) GTEST_SKIP() << "it is sized for real hardware";
  expect_product(1031, 517, 259, "nn");
  if (!device().info().is_gpu()) return;
  for (const char* layout : {"nn", "nt", "tn", "tt"}) expect_product(528, 784, 336, layout);
  expect_product(2064, 2320, 48, "nt");
  expect_product(2056, 2312, 40, "nn");
  expect_product(7, 160, 9008, "nt");
  expect_product(1, 600, 9001, "nn");
  expect_product(1, 3, 300000, "nt");
}

TEST(Matmul, AFewRowsOfF32MeetNarrowWeightsWithTheirOutputsFirst) {
  const auto check = [](size_t rows, size_t outputs, size_t inputs) {
    const Tensor x = random_tensor(DType::f32, {rows, inputs}, 1, -1, 1);
    const Tensor weights = random_tensor(DType::bf16, {outputs, inputs}, 2, -1, 1).transposed();
    const Tensor bias = random_tensor(DType::f32, {outputs}, 3);
    Numbers expected = host_product(x, weights);
    const Numbers added = to_host(bias);
    for (size_t i = 0; i < expected.size(); ++i) expected[i] += added[i % outputs];
    EXPECT_TRUE(sums_close(wk::matmul(x, weights, {.bias = bias}), expected, inputs))
        << rows << "x" << outputs << "x" << inputs;
  };
  check(1, 37, 150);
  check(5, 37, 150);
  if (is_slow_device()) return;
  check(1, 9, 4200);
  check(40, 101, 300);
}

TEST(Matmul, TheInnerAxisMayBeSplit) {
  const Tensor a = random_tensor(DType::f32, {2, 20, 300}, 1, -1, 1);
  const Tensor b = random_tensor(DType::f32, {2, 300, 12}, 2, -1, 1);
  Numbers expected = host_product(a, b);
  for (double& value : expected) value = std::max(value, 0.0);
  // The last leaves some parts with nothing to do.
  for (const int parts : {2, 3, 64}) {
    EXPECT_TRUE(sums_close(wk::matmul(a, b, {.activation = wk::Activation::relu, .split_k = parts}),
                           expected, 300))
        << parts;
  }
}

TEST(Matmul, Tf32KeepsTenBitsAndIsNotBiased) {
  const size_t side = is_slow_device() ? 32 : 256;
  const Tensor a = random_tensor(DType::f32, {side, 200}, 1, 1, 2);
  const Tensor b = random_tensor(DType::f32, {200, side}, 2, 1, 2);
  // Cutting the bits off would leave each sum low by 1 / 1500.
  EXPECT_TRUE(
      all_close(to_host(wk::matmul(a, b, {.tf32 = true})), host_product(a, b), 0, 1.0 / 4000));
}

TEST(Matmul, HalvesAreSummedInF32AndMayStayThere) {
  REQUIRE_TYPE(wk::Float16);
  for (const size_t rows : {1, 3}) {
    const Tensor c = wk::matmul(filled_tensor(DType::f16, {rows, 300}, -229),
                                filled_tensor(DType::f16, {300, 2}, 1), {.dtype = DType::f32});
    EXPECT_THAT(to_host(c), testing::Each(-68700));
  }
}

TEST(Matmul, LongSumsOfFloat8KeepTheirSmallTerms) {
  REQUIRE_TYPE(wk::Float8E4M3);
  constexpr size_t k = 2048;
  Numbers a(2 * k, 0.0625);
  for (size_t i = 0; i < 128; ++i) a[i] = a[k + i] = 448;
  const Tensor c = wk::matmul(to_device(DType::f8e4m3, a, {2, k}),
                              filled_tensor(DType::f8e4m3, {k, 2}, 1), {.split_k = 1});
  EXPECT_THAT(to_host(c), testing::Each(128 * 448 + 120));
}

TEST(Matmul, InfinitiesAndNansStayInTheirRows) {
  const Tensor a = to_device(DType::f32, {infinity, 1, NAN, 1, 3e38, 3e38, 1, 2}, {4, 2});
  const Tensor b = to_device(DType::f32, {1, -1, 1, 1}, {2, 2});
  EXPECT_TRUE(
      all_close(to_host(wk::matmul(a, b)), {infinity, -infinity, NAN, NAN, infinity, 0, 3, 1}, 0));
}

TEST(Matmul, TypesMeetAsInNumPy) {
  REQUIRE_TYPE(std::int8_t);
  const Tensor small = to_device(DType::i8, {100, 100, -3, 4}, {2, 2});
  EXPECT_THAT(wk::matmul(small, small).download<std::int32_t>(),
              ElementsAre(9700, 10400, -312, -284));
  EXPECT_THAT(wk::matmul(small, small, {.dtype = DType::i8}).download<std::int8_t>(),
              ElementsAre(-28, -96, -56, -28));
  EXPECT_THAT(wk::matmul(small, to_device(DType::f32, {0.5, 0.25}, {2})).download<float>(),
              ElementsAre(75, -0.5));
  const Tensor truths = to_device(DType::boolean, {1, 1, 0, 0}, {2, 2});
  EXPECT_THAT(wk::matmul(truths, truths.transposed()).download<bool>(),
              ElementsAre(true, false, false, false));
}

TEST(Matmul, BatchesAndVectorsBroadcast) {
  const auto ramp = [](const wk::Shape& shape) {
    return device().tensor(counting<float>(shape.elements()), shape);
  };
  const auto expect = [](const Tensor& actual, const wk::Shape& shape, const Numbers& values) {
    EXPECT_EQ(wk::to_string(actual.shape()), wk::to_string(shape));
    EXPECT_EQ(to_host(actual), values);
  };
  expect(wk::matmul(ramp({2}), ramp({2, 3})), {3}, {3, 4, 5});
  expect(wk::matmul(ramp({2, 2, 3}), ramp({3})), {2, 2}, {5, 14, 23, 32});
  expect(wk::matmul(ramp({3}), ramp({3})), {}, {5});
  expect(wk::matmul(ramp({1, 2}), ramp({2, 2, 2})), {2, 1, 2}, {2, 3, 6, 7});
  expect(wk::matmul(ramp({2, 1, 2}), ramp({2, 2, 1})), {2, 1, 1}, {1, 13});
  expect(wk::matmul(ramp({2, 1, 1, 2}), ramp({3, 2, 1})), {2, 3, 1, 1}, {1, 3, 5, 3, 13, 23});
  expect(wk::matmul(ramp({0, 2, 2}), ramp({2, 2})), {0, 2, 2}, {});
}

TEST(Matmul, ViewsGiveWhatTheirCopiesWould) {
  const DType type =
      device().info().is_gpu() && device().info().supports(DType::f16) ? DType::f16 : DType::f32;
  const Tensor x = random_tensor(type, {3, 40, 48}, 1, -1, 1);
  const Tensor b = x.select(0, 2).slice(0, 1, 24).slice(1, 8, 16);
  for (const Tensor& a : {x.slice(1, 3, 17).slice(2, 1, 24), x.slice(2, 0, 24, 2),
                          x.select(1, 0).slice(1, 0, 24).select(0, 0).broadcast_to({20, 24}),
                          x.permute({1, 0, 2}).slice(2, 8, 24)}) {
    EXPECT_TRUE(sums_close(wk::matmul(a, b), host_product(a, b), 24)) << wk::to_string(a.shape());
  }
}

TEST(Matmul, AnOutputMayBeAViewAndNothingElseIsWritten) {
  const Tensor a = random_tensor(DType::f32, {19, 9}, 1, -1, 1);
  const Tensor b = random_tensor(DType::f32, {9, 21}, 2, -1, 1);
  const std::vector<std::function<Tensor(const Tensor&)>> views{
      [](const Tensor& all) { return all.slice(0, 2, 19).slice(1, 3, 21); },
      [](const Tensor& all) { return all.slice(0, 0, 21).slice(1, 4, 19).transposed(); },
      [](const Tensor& all) { return all.slice(0, 1, 19).slice(1, 0, 21, 2); }};
  for (const auto& view : views) {
    const Tensor all = filled_tensor(DType::f32, {24, 44}, 77);
    EXPECT_TRUE(sums_close(wk::matmul(a, b, {.out = view(all)}), host_product(a, b), 9));
    EXPECT_EQ(std::ranges::count(to_host(all), 77), 24 * 44 - 19 * 21);
  }
}

TEST(Matmul, TheOutputMayBeAFactor) {
  const Tensor a = random_tensor(DType::f32, {67, 67}, 1, -1, 1);
  const Numbers expected = host_product(a, a);
  wk::matmul(a, a, {.out = a});
  EXPECT_TRUE(sums_close(a, expected, 67));
}

TEST(Matmul, ScalesBiasAndActivationAreFused) {
  REQUIRE_TYPE(std::int8_t);
  for (const size_t m : {1, 70}) {
    const Tensor a = random_tensor(DType::i8, {2, m, 48}, 1, -127, 127);
    const Tensor b = random_tensor(DType::i8, {40, 48}, 2, -127, 127).transposed();
    const wk::MatmulOptions options{.a_scale = random_tensor(DType::f32, {2, m, 1}, 3, 0, 0.01),
                                    .b_scale = random_tensor(DType::f32, {40}, 4, 0, 0.01),
                                    .bias = random_tensor(DType::f32, {40}, 5, -1, 1),
                                    .activation = wk::Activation::gelu};
    const wk::Shape shape{2, m, 40};
    const Numbers rows = elements_of(options.a_scale.value().broadcast_to(shape));
    const Numbers cols = elements_of(options.b_scale.value().broadcast_to(shape));
    const Numbers bias = elements_of(options.bias.value().broadcast_to(shape));
    Numbers expected = host_product(a, b);
    for (size_t i = 0; i < expected.size(); ++i) {
      const double x = expected[i] * rows[i] * cols[i] + bias[i];
      expected[i] = x * (1 + std::erf(x / std::sqrt(2))) / 2;
    }
    const Tensor c = wk::matmul(a, b, options);
    EXPECT_EQ(c.dtype(), DType::f32);
    EXPECT_TRUE(all_close(to_host(c), expected, 1e-5, 1e-5)) << m;
  }
}

/// Ten tensors, which is more than some devices give one kernel.
TEST(Matmul, EverythingMayBeFusedAtOnce) {
  using Real = wk::Val<float>;
  const wk::Epilogue mix(
      [](Real x, Real p, Real q, Real r, Real s) { return (x * p + q) * r + s; });
  const Tensor a = random_tensor(DType::f32, {5, 40}, 1, -1, 1);
  const Tensor b = random_tensor(DType::f32, {40, 7}, 2, -1, 1);
  const auto all = [](double value) { return filled_tensor(DType::f32, {7}, value); };
  Numbers expected = host_product(a, b);
  for (double& x : expected) x = (std::max(x * 6 + 1, 0.0) * 0.5 + 4) * -2 + 9;
  for (const int parts : {1, 2}) {
    const Tensor c = wk::matmul(a, b,
                                {.a_scale = all(2),
                                 .b_scale = all(3),
                                 .bias = all(1),
                                 .activation = wk::Activation::relu,
                                 .epilogue = mix,
                                 .operands = {all(0.5), all(4), all(-2), all(9)},
                                 .split_k = parts});
    EXPECT_TRUE(all_close(to_host(c), expected, 1e-5, 1e-5)) << parts;
  }
}

TEST(Matmul, AnEpilogueOfTheUsersTakesMoreOperands) {
  const wk::Epilogue gated([](wk::Val<float> x, wk::Val<float> residual, wk::Val<float> limit) {
    wk::Var y = x + residual;
    WK_IF (y > limit) {
      y = limit;
    }
    return wk::Val(y);
  });
  const DType type =
      device().info().is_gpu() && device().info().supports(DType::bf16) ? DType::bf16 : DType::f32;
  const Tensor a = random_tensor(type, {70, 24}, 1, -1, 1);
  const Tensor b = random_tensor(type, {24, 40}, 2, -1, 1);
  const Tensor residual = random_tensor(type, {70, 40}, 3, -1, 1);
  Numbers expected = host_product(a, b);
  const Numbers before = to_host(residual);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = std::min(expected[i] + before[i], 1.5);
  wk::matmul(a, b,
             {.epilogue = gated,
              .operands = {residual, filled_tensor(DType::f32, {}, 1.5)},
              .out = residual});
  EXPECT_TRUE(sums_close(residual, expected, 24));
  EXPECT_TRUE(throws(ErrorCode::invalid_argument, "1 operands were given, but the epilogue takes 2",
                     [&] { wk::matmul(a, b, {.epilogue = gated, .operands = {residual}}); }));
}

TEST(Matmul, MistakesAreNamed) {
  const auto zeros = [](const wk::Shape& shape) { return device().zeros(DType::f32, shape); };
  const auto refuses = [&](const std::string& words, const wk::Shape& b,
                           const wk::MatmulOptions& options = {}) {
    return throws(ErrorCode::invalid_argument, words,
                  [&] { wk::matmul(zeros({2, 4, 3}), zeros(b), options); });
  };
  EXPECT_TRUE(refuses("matmul: inner sizes differ: a is 2x4x3, b is 4x5", {4, 5}));
  EXPECT_TRUE(refuses("the batch axes do not fit together", {3, 3, 5}));
  EXPECT_TRUE(refuses("each side needs an axis", {}));
  EXPECT_TRUE(refuses("bias is 4, which does not broadcast to the result's 2x4x5", {3, 5},
                      {.bias = zeros({4})}));
  EXPECT_TRUE(
      refuses("the result is 2x4x5 f32, but out is 4x5 f32", {3, 5}, {.out = zeros({4, 5})}));
  EXPECT_TRUE(
      refuses("out is a broadcast view", {3, 5}, {.out = zeros({4, 5}).broadcast_to({2, 4, 5})}));
}

}  // namespace
