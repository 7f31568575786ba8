// Quantizing to i8 and 8-bit floats with scales.
#include "conformance/conformance.h"

namespace {

using testing::ElementsAre;
using wk::DType;

TEST(ScaledQuantize, OneScaleMapsTheGreatestMagnitudeTo127AndRoundsToNearest) {
  const auto [values, scale] =
      wk::quantize_scaled(to_device(DType::f32, {-254, 100, 3.2, -2.9, 0, 0.9}, {2, 3}), DType::i8);
  EXPECT_EQ(scale.shape(), (wk::Shape{1, 1}));
  EXPECT_TRUE(all_close(to_host(scale), {2}, 0, 3e-7));
  EXPECT_THAT(values.download<std::int8_t>(), ElementsAre(-127, 50, 2, -1, 0, 0));
}

TEST(ScaledQuantize, EachVectorAlongAnAxisOfAViewGetsItsOwnScale) {
  const wk::Tensor a =
      to_device(DType::f32, random_numbers(DType::f32, 3 * 5 * 7, 1, -900, 900), {3, 5, 7})
          .transposed();
  const std::vector<double> given = to_host(a);
  const auto scale_of = [](std::size_t i) { return i / 35 * 5 + i % 5; };
  for (const auto& [type, limit, absolute, relative] :
       {std::tuple(DType::i8, 127, 0.501, 0.0), std::tuple(DType::f8e4m3, 448, 1e-3, 0.0626),
        std::tuple(DType::f8e5m2, 57344, 1e-5, 0.126)}) {
    const auto [values, scale] = wk::quantize_scaled(a, type, {.axis = -2});
    ASSERT_EQ(scale.shape(), (wk::Shape{3, 1, 5}));
    ASSERT_EQ(values.dtype(), type);
    std::vector<double> scales(15);
    for (std::size_t i = 0; i < given.size(); ++i) {
      scales[scale_of(i)] = std::max(scales[scale_of(i)], std::abs(given[i]) / limit);
    }
    std::vector<double> exact = given;
    for (std::size_t i = 0; i < given.size(); ++i) exact[i] /= scales[scale_of(i)];
    EXPECT_TRUE(all_close(to_host(scale), scales, 0, 3e-7));
    EXPECT_TRUE(all_close(to_host(values), exact, absolute, relative));
  }
}

TEST(ScaledQuantize, ZerosAndEmptyVectorsGetTheScaleOneAndANanShowsInItsScale) {
  const auto [values, scale] =
      wk::quantize_scaled(to_device(DType::f32, {0, 0, 1, NAN}, {2, 2}), DType::i8, {.axis = 1});
  EXPECT_TRUE(all_close(to_host(scale), {1, NAN}, 0));
  EXPECT_THAT(values.download<std::int8_t>(), testing::Each(0));
  const wk::ScaledTensor empty =
      wk::quantize_scaled(device().zeros(DType::f32, {2, 0}), DType::i8, {.axis = 1});
  EXPECT_EQ(empty.values.shape(), (wk::Shape{2, 0}));
  EXPECT_THAT(to_host(empty.scale), ElementsAre(1, 1));
}

TEST(ScaledQuantize, MatmulTakesTheScalesOfRowsAndColumnsWhateverTheirMagnitudes) {
  constexpr std::size_t m = 3;
  constexpr std::size_t k = 45;
  constexpr std::size_t n = 7;
  const std::array magnitudes{1e-20, 1.0, 1e30};
  std::vector<double> a = random_numbers(DType::f32, m * k, 1);
  const std::vector<double> b = random_numbers(DType::f32, k * n, 2);
  std::vector<double> expected(m * n);
  for (std::size_t at = 0; at < expected.size(); ++at) {
    for (std::size_t i = 0; i < k; ++i) expected[at] += a[at / n * k + i] * b[i * n + at % n];
  }
  for (std::size_t i = 0; i < a.size(); ++i) a[i] *= magnitudes[i / k];
  for (const auto& [type, tolerance] : {std::pair(DType::i8, 0.05), {DType::f8e4m3, 0.3}}) {
    const auto left = wk::quantize_scaled(to_device(DType::f32, a, {m, k}), type, {.axis = 1});
    const auto right = wk::quantize_scaled(to_device(DType::f32, b, {k, n}), type, {.axis = 0});
    std::vector<double> sums = to_host(
        wk::matmul(left.values, right.values, {.a_scale = left.scale, .b_scale = right.scale}));
    for (std::size_t at = 0; at < sums.size(); ++at) sums[at] /= magnitudes[at / n];
    EXPECT_TRUE(all_close(sums, expected, tolerance));
  }
}

TEST(ScaledQuantize, WritesToViewsAndOverItsInput) {
  const wk::Tensor a = device().tensor<float>({-254, 100, 508, 8}, {2, 2});
  const wk::Tensor room = device().zeros(DType::i8, {2, 2});
  const wk::Tensor first_column = a.slice(1, 0, 1);
  const auto [values, scale] = wk::quantize_scaled(
      a, DType::i8, {.axis = 1, .scale_out = first_column, .out = room.transposed()});
  EXPECT_TRUE(values.is_same_view(room.transposed()) && scale.is_same_view(first_column));
  EXPECT_THAT(room.download<std::int8_t>(), ElementsAre(-127, 127, 50, 2));
  EXPECT_TRUE(all_close(to_host(a), {2, 100, 4, 8}, 0, 3e-7));
}

TEST(ScaledQuantize, MistakesAreNamed) {
  const wk::Tensor a = device().zeros(DType::f32, {2, 3});
  EXPECT_TRUE(throws(wk::ErrorCode::invalid_argument, "but is f16",
                     [&] { wk::quantize_scaled(a, DType::f16); }));
  EXPECT_TRUE(throws(wk::ErrorCode::invalid_argument,
                     "quantize_scaled: the shape 2x3 has no axis 2",
                     [&] { wk::quantize_scaled(a, DType::i8, {.axis = 2}); }));
  EXPECT_TRUE(throws(wk::ErrorCode::invalid_argument, "is 1x1 f32, but scale_out is 2x3 f32",
                     [&] { wk::quantize_scaled(a, DType::i8, {.scale_out = a}); }));
  EXPECT_TRUE(throws(wk::ErrorCode::invalid_argument, "out and scale_out overlap", [&] {
    wk::quantize_scaled(a, DType::i8,
                        {.scale_out = a.as_strided({1, 1}, {1, 1}),
                         .out = a.reinterpret(DType::i8).slice(1, 0, 3)});
  }));
}

}  // namespace
