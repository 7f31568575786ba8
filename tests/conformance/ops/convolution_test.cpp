// Convolution, pooling and batch normalisation against float64 on the host.
#include <array>

#include "conformance/conformance.h"

namespace {

using wk::DType;
using wk::ErrorCode;
using wk::Shape;
using wk::Tensor;
using Numbers = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

Tensor random(const Shape& shape, unsigned seed, DType type = DType::f32, double low = -1,
              double high = 1) {
  return to_device(type, random_numbers(type, shape.elements(), seed, low, high), shape);
}

Tensor channels_last(const Shape& shape, unsigned seed, DType type = DType::f32) {
  return random({shape[0], shape[2], shape[3], shape[1]}, seed, type).permute({0, 3, 1, 2});
}

/// Host values that may be asked for beyond the edges of an image.
struct Images {
  explicit Images(const Tensor& tensor) : values(to_host(tensor)) {
    const Shape& shape = tensor.shape();
    std::copy_backward(shape.begin(), shape.end(), sides.end());
  }
  [[nodiscard]] const double* find(long image, long channel, long y, long x) const {
    if (y < 0 || y >= sides[2] || x < 0 || x >= sides[3]) return nullptr;
    return &values[((image * sides[1] + channel) * sides[2] + y) * sides[3] + x];
  }

  Numbers values;
  std::array<long, 4> sides{1, 1, 1, 1};
};

/// `element(image, channel, y, x)` for the whole of a result, in row-major order.
template <class Element>
Numbers tabulate(const Shape& shape, Element element) {
  std::array<long, 4> sides{1, 1, 1, 1};
  std::copy_backward(shape.begin(), shape.end(), sides.end());
  Numbers values(shape.elements());
  for (long i = 0; i < std::ssize(values); ++i) {
    const long plane = i / (sides[2] * sides[3]);
    values[i] = element(plane / sides[1], plane % sides[1], i / sides[3] % sides[2], i % sides[3]);
  }
  return values;
}

/// Checks the result, which must have `shape`, and gives it.
Tensor expect_convolution(const Tensor& input, const Tensor& weight,
                          const wk::Conv2dOptions& options, const Shape& shape) {
  const Images x(input);
  const Images w(weight);
  const Numbers bias = options.bias ? to_host(*options.bias) : Numbers(w.sides[0]);
  const Numbers expected = tabulate(shape, [&](long image, long filter, long row, long col) {
    const long first = filter / (w.sides[0] / static_cast<long>(options.groups)) * w.sides[1];
    double sum = bias[filter];
    for (long r = 0; r < w.sides[2]; ++r) {
      for (long s = 0; s < w.sides[3]; ++s) {
        const long y = row * options.stride.height + r * options.dilation.height;
        const long z = col * options.stride.width + s * options.dilation.width;
        for (long c = 0; c < w.sides[1]; ++c) {
          const double* value =
              x.find(image, first + c, y - options.padding.height, z - options.padding.width);
          if (value != nullptr) sum += *value * *w.find(filter, c, r, s);
        }
      }
    }
    if (options.activation == wk::Activation::silu) return sum / (1 + std::exp(-sum));
    return options.activation == wk::Activation::relu ? std::max(sum, 0.0) : sum;
  });
  Tensor result = wk::conv2d(input, weight, options);
  EXPECT_EQ(result.shape(), shape);
  const double step = epsilon_of(result.dtype());
  const double terms = static_cast<double>(w.sides[1] * w.sides[2] * w.sides[3]);
  EXPECT_TRUE(all_close(to_host(result), expected,
                        4 * std::min(step, epsilon_of(DType::f32)) * (terms + 4), step))
      << wk::to_string(input.shape()) << " with " << wk::to_string(weight.shape());
  return result;
}

class Conv2dOf : public testing::TestWithParam<DType> {
 protected:
  void SetUp() override {
    if (!device().info().supports(GetParam())) GTEST_SKIP() << "the device lacks the type";
  }
};

TEST_P(Conv2dOf, FewChannelsWithABias) {
  const DType type = GetParam();
  const Tensor result =
      expect_convolution(random({2, 3, 9, 11}, 1, type), random({5, 3, 3, 3}, 2, type),
                         {.padding = 1, .bias = random({5}, 3)}, {2, 5, 9, 11});
  EXPECT_EQ(result.dtype(), type);
}

TEST_P(Conv2dOf, ManyChannelsThatLieTogetherStayTogether) {
  const DType type = GetParam();
  const Tensor result = expect_convolution(
      channels_last({2, 80, 7, 6}, 4, type), channels_last({48, 40, 2, 3}, 5, type),
      {.stride = {2, 1}, .padding = 1, .groups = 2, .bias = random({48}, 6, type)}, {2, 48, 4, 6});
  EXPECT_EQ(result.stride(1), 1U);
}

TEST_P(Conv2dOf, LayersOfARealNetwork) {
  if (is_slow_device()) GTEST_SKIP() << "too large for this device";
  const DType type = GetParam();
  const Tensor weight = random({136, 64, 3, 3}, 8, type);
  expect_convolution(random({1, 64, 17, 16}, 7, type), weight, {.padding = 1}, {1, 136, 17, 16});
  if (!device().info().is_gpu()) return;
  const Tensor few = random({128, 32, 1, 2}, 9, type);
  expect_convolution(random({8, 32, 64, 65}, 7, type), few, {}, {8, 128, 64, 64});
  expect_convolution(channels_last({8, 32, 64, 65}, 7, type), few, {}, {8, 128, 64, 64});
}

INSTANTIATE_TEST_SUITE_P(Types, Conv2dOf,
                         testing::Values(DType::f16, DType::bf16, DType::f32, DType::f64),
                         [](const auto& type) { return std::string(wk::to_string(type.param)); });

TEST(Conv2d, StrideDilationGroupsAndActivation) {
  const wk::Conv2dOptions options{.stride = {2, 3},
                                  .padding = {3, 0},
                                  .dilation = {1, 2},
                                  .groups = 2,
                                  .bias = random({12}, 1).slice(0, 0, 6, 2),
                                  .activation = wk::Activation::silu};
  expect_convolution(random({2, 70, 5, 13}, 2), random({6, 35, 2, 3}, 3), options, {2, 6, 5, 3});
  expect_convolution(channels_last({2, 4, 5, 13}, 4), random({6, 2, 2, 3}, 5), options,
                     {2, 6, 5, 3});
}

TEST(Conv2d, WindowsOfOnePixel) {
  const wk::Conv2dOptions options{
      .groups = 2, .bias = random({6}, 1), .activation = wk::Activation::relu};
  expect_convolution(random({3, 10, 4, 5}, 2), random({6, 5, 1, 1}, 3), options, {3, 6, 4, 5});
  expect_convolution(channels_last({3, 10, 4, 5}, 2), random({6, 5, 1, 1}, 3), options,
                     {3, 6, 4, 5});
}

TEST(Conv2d, Depthwise) {
  expect_convolution(
      random({2, 5, 9, 70}, 1), random({5, 1, 3, 3}, 2),
      {.padding = 1, .groups = 5, .bias = random({5}, 3), .activation = wk::Activation::relu},
      {2, 5, 9, 70});
  expect_convolution(channels_last({2, 7, 9, 8}, 4), random({14, 1, 5, 2}, 5),
                     {.stride = 2, .padding = {2, 1}, .dilation = {1, 3}, .groups = 7},
                     {2, 14, 5, 4});
}

TEST(Conv2d, TakesViewsAndImagesWithNoBatch) {
  const Tensor weight = random({3, 3, 3, 5}, 1).permute({3, 2, 1, 0});
  const Tensor image = random({7, 12, 9}, 2).slice(0, 1, 3, 2).transposed().slice(2, 1, 5, 2);
  expect_convolution(image, weight, {.padding = 1}, {5, 9, 5});
  expect_convolution(image.broadcast_to({2, 3, 9, 5}), weight, {.padding = 1}, {2, 5, 9, 5});
}

TEST(Conv2d, WritesOnlyItsOutputWhichMayBeTheInput) {
  const Tensor input = random({2, 3, 9, 11}, 1);
  const Tensor weight = random({3, 3, 3, 3}, 2);
  const Tensor wide = to_device(DType::f32, Numbers(2 * 5 * 9 * 11, 7), {2, 5, 9, 11});
  expect_convolution(input, weight, {.padding = 1, .out = wide.slice(1, 1, 3)}, input.shape());
  EXPECT_THAT(to_host(wide.slice(1, 0, 2, 4)), testing::Each(7));
  EXPECT_TRUE(expect_convolution(input, weight, {.padding = 1, .out = input}, input.shape())
                  .is_same_view(input));
}

TEST(Conv2d, EmptyInputs) {
  const Tensor weight = random({5, 3, 3, 3}, 1);
  expect_convolution(random({0, 3, 9, 11}, 2), weight, {.padding = 1}, {0, 5, 9, 11});
  const wk::Conv2dOptions biased{.padding = 2, .bias = random({5}, 3)};
  expect_convolution(random({2, 3, 0, 4}, 2), weight, biased, {2, 5, 2, 6});
  expect_convolution(random({2, 0, 3, 4}, 2), random({5, 0, 3, 3}, 1), biased, {2, 5, 5, 6});
}

TEST(Conv2d, AnInfinityReachesOnlyItsOwnWindowsAndGroup) {
  Numbers values = random_numbers(DType::f32, 6 * 9 * 11, 1);
  values[3 * 9 * 11] = infinity;
  values.back() = not_a_number;
  expect_convolution(to_device(DType::f32, values, {1, 6, 9, 11}), random({10, 3, 3, 3}, 2),
                     {.padding = 1, .groups = 2}, {1, 10, 9, 11});
}

TEST(Conv2d, HalvesAreSummedInF32) {
  REQUIRE_TYPE(wk::Float16);
  Numbers signs(128, 200);
  std::fill(signs.begin() + 65, signs.end(), -200);
  const Tensor result = wk::conv2d(to_device(DType::f16, Numbers(128, 100), {64, 1, 2}),
                                   to_device(DType::f16, signs, {1, 64, 1, 2}));
  EXPECT_THAT(to_host(result), testing::ElementsAre(40000));
}

TEST(Conv2d, IntegerPixelsMeetFloatWeights) {
  REQUIRE_TYPE(std::uint8_t);
  const Tensor result = expect_convolution(random({1, 3, 9, 11}, 1, DType::u8, 0, 4),
                                           random({5, 3, 3, 3}, 2), {.padding = 1}, {1, 5, 9, 11});
  EXPECT_EQ(result.dtype(), DType::f32);
}

TEST(Conv2d, SaysWhatDoesNotFit) {
  const auto refuses = [](const Shape& input, const Shape& weight, const wk::Conv2dOptions& options,
                          const std::string& words, ErrorCode code = ErrorCode::invalid_argument) {
    return throws(code, words, [&] { wk::conv2d(random(input, 1), random(weight, 2), options); });
  };
  EXPECT_TRUE(refuses({4, 4}, {1, 1, 1, 1}, {}, "conv2d: the input is 4x4"));
  EXPECT_TRUE(refuses({2, 4, 4}, {2, 3, 3}, {}, "the weight is 2x3x3"));
  EXPECT_TRUE(refuses({2, 4, 4}, {1, 3, 1, 1}, {}, "must have 2 channels"));
  EXPECT_TRUE(refuses({2, 4, 4}, {3, 1, 1, 1}, {.groups = 2}, "groups must divide"));
  EXPECT_TRUE(refuses({2, 4, 4}, {3, 1, 1, 1}, {.groups = 0}, "groups is 0"));
  EXPECT_TRUE(refuses({2, 4, 4}, {3, 2, 3, 3}, {.dilation = 2}, "covers 5x5"));
  EXPECT_TRUE(refuses({2, 4, 4}, {3, 2, 3, 3}, {.stride = {1, 0}}, "stride is 1x0"));
  EXPECT_TRUE(refuses({2, 4, 4}, {3, 2, 0, 3}, {}, "window is 0x3"));
  EXPECT_TRUE(refuses({2, 4, 4}, {3, 2, 3, 3}, {.bias = random({2}, 3)}, "bias is 2"));
  EXPECT_TRUE(refuses({2, 4, 4}, {3, 2, 3, 3}, {.out = random({3, 4, 4}, 3)}, "is 3x2x2 f32"));
  EXPECT_TRUE(refuses({2, 4, 4}, {3, 2, 3, 3}, {.padding = 1 << 20}, "over the limit of 2147483647",
                      ErrorCode::limit_exceeded));
}

void expect_pooling(const Tensor& input, wk::Size2 window, const wk::PoolOptions& options,
                    const Shape& shape) {
  const Images x(input);
  const wk::Size2 stride = options.stride.value_or(window);
  const auto under = [&](long image, long channel, long row, long col) {
    Numbers values;
    for (std::size_t tap = 0; tap < window.height * window.width; ++tap) {
      const long y = row * stride.height + tap / window.width - options.padding.height;
      const long z = col * stride.width + tap % window.width - options.padding.width;
      if (const double* value = x.find(image, channel, y, z)) values.push_back(*value);
    }
    return values;
  };
  const Numbers greatest = tabulate(shape, [&](auto... at) {
    const Numbers values = under(at...);
    const bool spoiled = std::ranges::any_of(values, [](double v) { return std::isnan(v); });
    return spoiled ? not_a_number : std::ranges::max(values);
  });
  const Numbers means = tabulate(shape, [&](auto... at) {
    const Numbers values = under(at...);
    const std::size_t count = options.count_padding ? window.height * window.width : values.size();
    return std::accumulate(values.begin(), values.end(), 0.0) / static_cast<double>(count);
  });
  const Tensor largest = wk::max_pool2d(input, window, options);
  EXPECT_EQ(largest.shape(), shape);
  EXPECT_EQ(largest.dtype(), input.dtype());
  EXPECT_TRUE(all_close(to_host(largest), greatest, 0));
  const Tensor mean = wk::avg_pool2d(input, window, options);
  const double step = epsilon_of(mean.dtype());
  EXPECT_TRUE(
      all_close(to_host(mean), means, 4 * std::min(step, epsilon_of(DType::f32)), 4 * step));
}

TEST(Pool2d, WindowsStridesAndPadding) {
  expect_pooling(random({2, 3, 7, 131}, 1), 2, {}, {2, 3, 3, 65});
  // All below zero, so that padding must not count as zeros.
  expect_pooling(random({3, 8, 9}, 2, DType::f32, -2, -1), 3, {.stride = 2, .padding = 1},
                 {3, 4, 5});
  expect_pooling(channels_last({2, 5, 8, 9}, 3), {5, 2},
                 {.stride = wk::Size2{1, 3}, .padding = {2, 1}, .count_padding = false},
                 {2, 5, 8, 4});
  expect_pooling(random({2, 3, 40, 50}, 4).transposed(), {50, 40}, {}, {2, 3, 1, 1});
  expect_pooling(random({0, 3, 4, 4}, 5), 2, {}, {0, 3, 2, 2});
}

TEST(Pool2d, NaNsAndInfinities) {
  const Numbers values{not_a_number, 1,         -infinity, -infinity, infinity, 2, 5, 3,
                       -infinity,    -infinity, 0,         1};
  expect_pooling(to_device(DType::f32, values, {1, 2, 6}), 2, {}, {1, 1, 3});
}

TEST(Pool2d, OtherTypes) {
  for (const DType type : {DType::bf16, DType::i8, DType::boolean, DType::f64}) {
    if (!device().info().supports(type)) continue;
    expect_pooling(random({2, 5, 6}, 1, type, -3, 3), 2, {}, {2, 2, 3});
  }
  const std::vector<std::int32_t> large{INT32_MAX - 1, INT32_MAX - 2, INT32_MIN, INT32_MIN + 1};
  EXPECT_THAT(wk::max_pool2d(device().tensor(large, {1, 2, 2}), {1, 2}).download<std::int32_t>(),
              testing::ElementsAre(INT32_MAX - 1, INT32_MIN + 1));
}

TEST(Pool2d, SaysWhatDoesNotFit) {
  const Tensor input = random({1, 4, 4}, 1);
  const auto invalid = ErrorCode::invalid_argument;
  EXPECT_TRUE(
      throws(invalid, "max_pool2d: the window covers 5x2", [&] { wk::max_pool2d(input, {5, 2}); }));
  EXPECT_TRUE(throws(invalid, "avg_pool2d: the padding is 2x2",
                     [&] { wk::avg_pool2d(input, 3, {.padding = 2}); }));
  EXPECT_TRUE(throws(invalid, "window is 0x0", [&] { wk::max_pool2d(input, 0); }));
  EXPECT_TRUE(throws(invalid, "no pixels",
                     [&] { wk::max_pool2d(random({1, 0, 4}, 1), 2, {.padding = 1}); }));
}

Tensor expect_batch_norm(const Tensor& input, const wk::BatchNormOptions& options = {}) {
  Numbers x = to_host(input);
  const std::size_t channels = input.shape()[1];
  const std::size_t count = x.size() / channels;
  const auto channel_of = [&](std::size_t i) { return i / (count / input.shape()[0]) % channels; };
  const auto given = [&](const std::optional<Tensor>& vector, double otherwise) {
    return vector ? to_host(*vector) : Numbers(channels, otherwise);
  };
  Numbers mean = given(options.mean, 0);
  Numbers variance = given(options.variance, 0);
  const Numbers weight = given(options.weight, 1);
  const Numbers bias = given(options.bias, 0);
  if (!options.mean) {
    for (std::size_t i = 0; i < x.size(); ++i) mean[channel_of(i)] += x[i];
    for (double& sum : mean) sum /= static_cast<double>(count);
    for (std::size_t i = 0; i < x.size(); ++i) {
      const std::size_t c = channel_of(i);
      variance[c] += (x[i] - mean[c]) * (x[i] - mean[c]) / static_cast<double>(count);
    }
  }
  for (std::size_t i = 0; i < x.size(); ++i) {
    const std::size_t c = channel_of(i);
    x[i] = (x[i] - mean[c]) / std::sqrt(variance[c] + options.epsilon) * weight[c] + bias[c];
  }
  Tensor result = wk::batch_norm(input, options);
  EXPECT_EQ(result.shape(), input.shape());
  const double step = epsilon_of(result.dtype());
  EXPECT_TRUE(all_close(to_host(result), x, 32 * std::min(step, epsilon_of(DType::f32)), step))
      << wk::to_string(input.shape());
  return result;
}

TEST(BatchNorm, WithGivenStatistics) {
  const wk::BatchNormOptions options{.mean = random({5}, 1),
                                     .variance = random({5}, 2, DType::f32, 0.5, 2),
                                     .weight = random({10}, 3).slice(0, 1, 5, 2),
                                     .bias = random({5}, 4),
                                     .epsilon = 0.25};
  expect_batch_norm(random({3, 5, 7, 9}, 5), options);
  EXPECT_EQ(expect_batch_norm(channels_last({3, 5, 7, 9}, 6), options).stride(1), 1U);
}

TEST(BatchNorm, WithTheBatchsOwnInAnyLayout) {
  expect_batch_norm(random({11, 5, 7, 9}, 1));
  expect_batch_norm(random({11, 5, 7, 18}, 2).slice(3, 1, 9, 2));
  expect_batch_norm(channels_last({3, 5, 30, 31}, 3));
  expect_batch_norm(random({37, 5}, 4));
  expect_batch_norm(random({1, 5}, 5));
  const Tensor input = random({2, 5, 63}, 6);
  EXPECT_TRUE(expect_batch_norm(input, {.out = input}).is_same_view(input));
  EXPECT_EQ(wk::batch_norm(random({0, 5, 3}, 7)).shape(), (Shape{0, 5, 3}));
}

TEST(BatchNorm, AMeanFarFromZeroCostsNoAccuracy) {
  const std::size_t length = is_slow_device() ? 3001 : 300'001;
  expect_batch_norm(random({3, 2, length}, 1, DType::f32, 1e6, 1e6 + 1));
}

TEST(BatchNorm, OtherTypes) {
  for (const DType type : {DType::f16, DType::f64}) {
    if (!device().info().supports(type)) continue;
    // The squares are beyond the range of f16.
    EXPECT_EQ(expect_batch_norm(random({3, 5, 63}, 1, type, -6e4, 6e4)).dtype(), type);
  }
}

TEST(BatchNorm, SaysWhatDoesNotFit) {
  const auto refuses = [](const Shape& input, const wk::BatchNormOptions& options,
                          const std::string& words) {
    return throws(ErrorCode::invalid_argument, words,
                  [&] { wk::batch_norm(random(input, 1), options); });
  };
  EXPECT_TRUE(refuses({4}, {}, "batch_norm: the input is 4,"));
  EXPECT_TRUE(refuses({4, 3}, {.mean = random({3}, 2)}, "both mean and variance"));
  EXPECT_TRUE(refuses({4, 3}, {.weight = random({4}, 2)}, "weight is 4, but"));
  EXPECT_TRUE(refuses({4, 3}, {.epsilon = -1}, "epsilon is -1"));
  EXPECT_TRUE(refuses({4, 3}, {.epsilon = infinity}, "epsilon is inf"));
}

}  // namespace
