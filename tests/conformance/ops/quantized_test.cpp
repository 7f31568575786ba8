// GGUF's blocks and their products, against a packing and a float64 product on the host.
#include <cstring>

#include "conformance/conformance.h"
#include "scratch.h"

namespace {

using testing::ElementsAre;
using wk::BlockFormat;
using wk::DType;
using wk::ErrorCode;
using Bytes = std::vector<std::uint8_t>;
using Numbers = std::vector<double>;

constexpr BlockFormat q4 = BlockFormat::q4_0;
constexpr BlockFormat q8 = BlockFormat::q8_0;

std::size_t block_bytes(BlockFormat format) { return format == q4 ? 18 : 34; }

/// Every code occurs, and scales have both signs.
Bytes random_blocks(BlockFormat format, std::size_t blocks, unsigned seed) {
  std::mt19937 random(seed);
  Bytes bytes(blocks * block_bytes(format));
  for (std::uint8_t& byte : bytes) byte = static_cast<std::uint8_t>(random());
  for (std::size_t i = 1; i < bytes.size(); i += block_bytes(format)) {
    bytes[i] = (bytes[i] & 0x87) | (format == q4 ? 0x28 : 0x18);
  }
  return bytes;
}

Numbers unpack(BlockFormat format, const Bytes& bytes) {
  Numbers weights;
  for (std::size_t at = 0; at < bytes.size(); at += block_bytes(format)) {
    const auto bits = static_cast<std::uint16_t>(bytes[at] | bytes[at + 1] << 8);
    const double scale = static_cast<float>(std::bit_cast<wk::Float16>(bits));
    const std::uint8_t* const codes = &bytes[at + 2];
    for (int i = 0; i < 32; ++i) {
      const int code = format == q8 ? static_cast<std::int8_t>(codes[i])
                                    : (i < 16 ? codes[i] % 16 : codes[i - 16] / 16) - 8;
      weights.push_back(scale * code);
    }
  }
  return weights;
}

wk::Tensor random_weights(BlockFormat format, std::size_t rows, std::size_t depth) {
  return device().tensor(random_blocks(format, rows * depth / 32, rows + depth),
                         {rows, depth / 32 * block_bytes(format)});
}

wk::Tensor random_tensor(DType type, const wk::Shape& shape) {
  return to_device(type, random_numbers(type, shape.elements(), shape.elements()), shape);
}

Numbers host_product(const wk::Tensor& x, const wk::Tensor& weights, BlockFormat format) {
  const Numbers left = to_host(x);
  const Numbers right = unpack(format, weights.download<std::uint8_t>());
  const std::size_t rows = weights.shape()[0];
  const std::size_t depth = right.size() / rows;
  Numbers sums(left.size() / depth * rows);
  for (std::size_t at = 0; at < sums.size(); ++at) {
    sums[at] = std::inner_product(&left[at / rows * depth], &left[at / rows * depth] + depth,
                                  &right[at % rows * depth], 0.0);
  }
  return sums;
}

/// Every device multiplies this many in tiles, where weights are rounded to the type of x.
constexpr std::size_t many = 67;

void check_product(const wk::Tensor& x, const wk::Tensor& weights, BlockFormat format) {
  SCOPED_TRACE(to_string(x.shape()) + " by " + to_string(weights.shape()));
  const std::size_t depth = x.shape()[x.shape().rank() - 1];
  const double epsilon = x.size() / depth > 8 ? epsilon_of(x.dtype()) : 0;
  EXPECT_TRUE(all_close(to_host(wk::quantized_matmul(x, weights, format, {.dtype = DType::f32})),
                        host_product(x, weights, format), (epsilon / 2 + 2e-6) * std::sqrt(depth)));
}

// The bytes are those that ggml's own Python package gives for these weights.
TEST(Quantize, GivesTheBytesOfGgml) {
  std::vector<float> weights(96);
  for (int i = 0; i < 32; ++i) {
    weights[i] = static_cast<float>((i * 37 % 41) - 17) * 0.173F;
    weights[32 + i] = static_cast<float>(i - 16) / 2;  // Ties, for both formats.
  }
  weights[32 + 3] = -127;
  weights[32 + 9] = 127;
  weights[32 + 20] = 7.9375F;
  const wk::Tensor a = device().tensor(weights);
  EXPECT_EQ(wk::quantize(a, q4).download<std::uint8_t>(),
            (Bytes{245, 183, 142, 145, 162, 196, 213, 7,   40,  57,  91,  108, 126, 145,
                   162, 179, 213, 6,   240, 75,  135, 136, 136, 128, 152, 136, 136, 136,
                   136, 143, 136, 136, 136, 136, 136, 136, 0,   128, 136, 136, 136, 136,
                   136, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136, 136}));
  EXPECT_EQ(
      wk::quantize(a, q8).download<std::uint8_t>(),
      (Bytes{3,   40, 162, 110, 88,  66,  44,  22,  0,   234, 212, 190, 168, 116, 94,  72,  50,
             28,  6,  239, 217, 195, 173, 121, 99,  77,  55,  33,  11,  245, 223, 201, 179, 127,
             0,   60, 248, 248, 249, 129, 250, 250, 251, 251, 252, 127, 253, 253, 254, 254, 255,
             255, 0,  1,   1,   2,   8,   3,   3,   4,   4,   5,   5,   6,   6,   7,   7,   8,
             0,   0,  0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,
             0,   0,  0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0,   0}));
}

TEST(Quantize, AViewIntoAGivenOutputIsWithinAStepOfEachWeight) {
  const wk::Tensor a = random_tensor(DType::f16, {64, 5}).transposed();
  for (const BlockFormat format : {q4, q8}) {
    const wk::Tensor room = device().zeros(DType::u8, {5, 2 * block_bytes(format) + 3});
    const wk::Tensor out = room.slice(1, 1, 2 * block_bytes(format));
    wk::quantize(a, format, {.out = out});
    EXPECT_TRUE(all_close(unpack(format, out.download<std::uint8_t>()), to_host(a),
                          format == q4 ? 1.01 / 8 : 0.57 / 127));
    EXPECT_THAT(room.select(1, 0).download<std::uint8_t>(), testing::Each(0));
  }
}

TEST(Dequantize, IsExactAtAnyAddress) {
  for (const BlockFormat format : {q4, q8}) {
    Bytes bytes = random_blocks(format, 15, 1);
    const Numbers expected = unpack(format, bytes);
    bytes.insert(bytes.begin(), 0);
    const wk::Tensor blocks = device()
                                  .tensor(bytes)
                                  .slice(0, 1, bytes.size() - 1)
                                  .reshape({5, 1, 3 * block_bytes(format)});
    const wk::Tensor weights = wk::dequantize(blocks, format);
    EXPECT_EQ(weights.shape(), (wk::Shape{5, 1, 96}));
    EXPECT_EQ(to_host(weights), expected);
    const wk::Tensor out = device().empty(DType::f16, weights.shape());
    EXPECT_TRUE(
        all_close(to_host(wk::dequantize(blocks, format, {.out = out})), expected, 0, 5e-4));
  }
}

TEST(QuantizedMatmul, OneVectorWithAnyNumberOfRowsAndBlocks) {
  check_product(random_tensor(DType::bf16, {512}), random_weights(q4, 37, 512), q4);
  check_product(random_tensor(DType::f32, {1, 96}), random_weights(q4, 301, 96), q4);
  check_product(random_tensor(DType::f16, {2304}), random_weights(q8, 5, 2304), q8);
  // More than a workgroup's threads can hold.
  check_product(random_tensor(DType::f32, {16640}), random_weights(q4, 2, 16640), q4);
}

TEST(QuantizedMatmul, AFewVectors) {
  check_product(random_tensor(DType::f32, {3, 256}), random_weights(q4, 11, 256), q4);
  check_product(random_tensor(DType::bf16, {2, 2, 160}), random_weights(q8, 9, 160), q8);
}

TEST(QuantizedMatmul, ANarrowBatch) {
  check_product(random_tensor(DType::bf16, {11, 160}), random_weights(q4, 70, 160), q4);
  if (is_slow_device()) return;
  check_product(random_tensor(DType::f32, {17, 608}), random_weights(q8, 29, 608), q8);
}

TEST(QuantizedMatmul, ManyVectorsInTiles) {
  check_product(random_tensor(DType::bf16, {many, 160}), random_weights(q4, 70, 160), q4);
  check_product(random_tensor(DType::f16, {many, 96}), random_weights(q8, 13, 96), q8);
  check_product(random_tensor(DType::f32, {96, many}).transposed(), random_weights(q4, 3, 96), q4);
}

TEST(QuantizedMatmul, ViewsGiveWhatTheirCopiesWould) {
  const wk::Tensor x = random_tensor(DType::f32, {96, 2}).select(1, 1);
  const wk::Tensor weights = random_weights(q4, 22, 160);
  check_product(x, weights.slice(1, 18, 54).slice(0, 1, 7, 3), q4);
  check_product(x, weights.slice(1, 0, 54).slice(0, 2, 1).broadcast_to({4, 54}), q4);
  check_product(x, weights.slice(1, 36, 54).transposed().contiguous().transposed(), q4);
}

TEST(QuantizedMatmul, AnInfiniteScaleSpoilsOnlyItsOwnRow) {
  Bytes bytes = random_blocks(q4, 9, 2);
  bytes[3 * 18] = 0x00;
  bytes[3 * 18 + 1] = 0x7C;
  const wk::Tensor weights = device().tensor(bytes, {3, 54});
  const wk::Tensor x = random_tensor(DType::f32, {96});
  const Numbers sums = to_host(wk::quantized_matmul(x, weights, q4));
  const Numbers expected = host_product(x, weights, q4);
  EXPECT_TRUE(all_close({sums[0], sums[2]}, {expected[0], expected[2]}, 2e-5));
  EXPECT_FALSE(std::isfinite(sums[1]));
}

TEST(QuantizedMatmul, VectorsOfAnyMagnitudeKeepTheirAccuracyAndOnlyTheirOwnInfinities) {
  const std::array magnitudes{0x1p-100, 0x1p-30, 0x1p60, 0x1p120, double{INFINITY}};
  Numbers values = random_numbers(DType::f32, 5 * 96, 3);
  for (std::size_t i = 0; i < values.size(); ++i) {
    // Only one element of the largest is large, so that its sums stay in range.
    values[i] *= i / 96 < 3 || i % 96 == 7 ? magnitudes[i / 96] : 1;
  }
  const wk::Tensor x = to_device(DType::f32, values, {5, 96});
  for (const BlockFormat format : {q4, q8}) {
    const wk::Tensor weights = random_weights(format, 6, 96);
    const Numbers sums = to_host(wk::quantized_matmul(x, weights, format));
    const Numbers expected = host_product(x, weights, format);
    for (std::size_t i = 0; i < sums.size(); ++i) {
      if (i / 6 == 4) {
        EXPECT_FALSE(std::isfinite(sums[i]));
      } else {
        EXPECT_NEAR(sums[i] / magnitudes[i / 6], expected[i] / magnitudes[i / 6], 2e-5) << i;
      }
    }
  }
}

TEST(QuantizedMatmul, BiasAndActivationGoIntoAGivenOutputAndNothingBeyond) {
  const wk::Tensor weights = random_weights(q8, 7, 64);
  for (const std::size_t vectors : {std::size_t{3}, many}) {
    const wk::Tensor x = random_tensor(DType::f32, {vectors, 64});
    const wk::Tensor bias =
        random_tensor(DType::f16, vectors == 3 ? wk::Shape{7} : wk::Shape{vectors, 7});
    const wk::Tensor room = device().zeros(DType::f32, {vectors + 2, 7});
    wk::quantized_matmul(
        x, weights, q8,
        {.bias = bias, .activation = wk::Activation::relu, .out = room.slice(0, 1, vectors)});
    const Numbers sums = host_product(x, weights, q8);
    const Numbers added = to_host(bias);
    Numbers expected(room.size());
    for (std::size_t i = 0; i < sums.size(); ++i) {
      expected[7 + i] = std::max(sums[i] + added[i % added.size()], 0.0);
    }
    EXPECT_TRUE(all_close(to_host(room), expected, 2e-5));
  }
}

TEST(QuantizedMatmul, ASumBeyondTheRangeOfF16IsRightInF32) {
  const wk::Tensor weights = wk::quantize(to_device(DType::f16, Numbers(96, -32), {1, 96}), q4);
  for (const std::size_t vectors : {std::size_t{1}, many}) {
    const wk::Tensor x = to_device(DType::f16, Numbers(vectors * 96, 22.375), {vectors, 96});
    EXPECT_THAT(to_host(wk::quantized_matmul(x, weights, q4, {.dtype = DType::f32})),
                testing::Each(-68736));
  }
}

TEST(QuantizedMatmul, EmptyOperandsGiveAnEmptyResultOrTheBias) {
  const auto shape_of = [](const wk::Shape& x, const wk::Shape& weights) {
    return wk::quantized_matmul(device().zeros(DType::f32, x), device().zeros(DType::u8, weights),
                                q4)
        .shape();
  };
  EXPECT_EQ(shape_of({0, 32}, {5, 18}), (wk::Shape{0, 5}));
  EXPECT_EQ(shape_of({10, 32}, {0, 18}), (wk::Shape{10, 0}));
  const wk::Tensor none = wk::quantize(device().zeros(DType::f32, {2, 0}), q4);
  EXPECT_EQ(wk::dequantize(none, q4).shape(), (wk::Shape{2, 0}));
  EXPECT_THAT(to_host(wk::quantized_matmul(device().zeros(DType::f32, {0}), none, q4,
                                           {.bias = to_device(DType::f32, {3, 4}, {2})})),
              ElementsAre(3, 4));
}

TEST(QuantizedMatmul, LayersOfAModel) {
  if (is_slow_device()) GTEST_SKIP() << "too large for this device";
  check_product(random_tensor(DType::bf16, {4096}), random_weights(q4, 7001, 4096), q4);
  check_product(random_tensor(DType::f32, {3, 11008}), random_weights(q8, 1500, 11008), q8);
  check_product(random_tensor(DType::f16, {4128}), random_weights(q4, 3001, 4128), q4);
  check_product(random_tensor(DType::bf16, {300, 1024}), random_weights(q4, 500, 1024), q4);
}

TEST(QuantizedMatmul, PastTwoBillionWeightsAreMultipliedButNotUnpacked) {
  if (device().info().backend != "cuda" || device().info().memory_bytes < std::uint64_t{16} << 30) {
    GTEST_SKIP() << "it takes a CUDA device with 16 GiB";
  }
  constexpr std::size_t rows = (1 << 19) + 3;
  const wk::Tensor last = random_weights(q4, 2, 4096);
  const wk::Tensor weights = device().zeros(DType::u8, {rows, last.shape()[1]});
  weights.slice(0, rows - 2, 2).copy_from(last);
  const wk::Tensor x = random_tensor(DType::f32, {4096});
  Numbers expected = host_product(x, last, q4);
  expected.insert(expected.begin(), rows - 2, 0);
  EXPECT_TRUE(all_close(to_host(wk::quantized_matmul(x, weights, q4)), expected, 2e-4));
  EXPECT_TRUE(throws(ErrorCode::limit_exceeded, "2147", [&] { wk::dequantize(weights, q4); }));
}

TEST(QuantizedMatmul, EveryScheduleOfTheTunerRunsAndTheChosenOneIsRight) {
  if (is_slow_device()) GTEST_SKIP() << "too many kernels for this device";
  const wk::test::ScopedVariable no_cache("WAVEKILN_CACHE_MB", "0");
  const wk::Tensor weights = random_weights(q4, 23, 64);
  const wk::Tensor x = random_tensor(DType::f32, {64});
  const auto results = wk::tune(device(), [&] { wk::quantized_matmul(x, weights, q4); });
  ASSERT_EQ(results.size(), 1);
  EXPECT_THAT(results[0].trials, testing::Each(testing::Field(&wk::TuneTrial::refusal, "")));
  check_product(x, weights, q4);
}

TEST(QuantizedMatmul, MistakesAreNamed) {
  const wk::Tensor x = device().zeros(DType::f32, {2, 64});
  const wk::Tensor weights = device().zeros(DType::u8, {3, 36});
  const auto refuses = [](const char* words, const std::function<void()>& call) {
    EXPECT_TRUE(throws(ErrorCode::invalid_argument, words, call));
  };
  refuses("weights is 3x36 u8, but q8_0 is u8 with a multiple of 34 bytes",
          [&] { wk::quantized_matmul(x, weights, q8); });
  refuses("x is 2x32, and a row of 36 bytes of q4_0 holds 64 weights",
          [&] { wk::quantized_matmul(x.slice(1, 0, 32), weights, q4); });
  refuses("weights needs two", [&] { wk::quantized_matmul(x, weights.select(0, 0), q4); });
  refuses("x must hold floats, but holds i32",
          [&] { wk::quantized_matmul(x.reinterpret(DType::i32), weights, q4); });
  refuses("bias is 2x64, which does not broadcast to the result's 2x3",
          [&] { wk::quantized_matmul(x, weights, q4, {.bias = x}); });
  refuses("multiple of 32 elements along the last axis, but a is 64x2",
          [&] { wk::quantize(x.transposed(), q4); });
  refuses("dequantize: blocks is 2x64 f32", [&] { wk::dequantize(x, q4); });
  refuses("7 is no BlockFormat", [&] { wk::quantize(x, static_cast<BlockFormat>(7)); });
}

}  // namespace
