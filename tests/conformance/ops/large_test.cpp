// More than 2^31 elements, and more than 4 GiB: right results, or a refusal that names the limit.
#include "conformance/ops/views.h"

namespace {

using testing::Each;
using testing::ElementsAre;
using wk::Tensor;

constexpr std::uint64_t width = 4096;
constexpr std::uint64_t rows = (std::uint64_t{1} << 19) + 3;
constexpr std::uint64_t elements = rows * width;

class Large : public testing::Test {
 protected:
  void SetUp() override {
    const wk::DeviceInfo& info = device().info();
    if (!info.is_gpu() || info.memory_bytes < std::uint64_t{40} << 30 ||
        info.max_buffer_bytes < 4 * elements) {
      GTEST_SKIP() << "it takes a GPU with 40 GiB, and buffers of 8 GiB";
    }
    // Ones, but for a 3 at the very end.
    a = wk::fill(device().empty(DType::bf16, {rows, width}), 1);
    wk::fill(a.select(0, rows - 1).slice(0, width - 1, 1), 3);
  }

  /// Every row but the last is `usual` throughout.
  static void expect_rows(const Tensor& result, double usual, double last_element) {
    EXPECT_TRUE(matches(wk::min(result.slice(0, 0, rows - 1)), {usual}, 16));
    EXPECT_TRUE(matches(wk::max(result.slice(0, 0, rows - 1)), {usual}, 16));
    EXPECT_TRUE(matches(result.select(0, rows - 1).slice(0, width - 1, 1), {last_element}, 16));
  }

  Tensor a;
};

TEST_F(Large, OperationsOnEachElementReachTheEnd) {
  expect_rows(wk::add(a, a), 2, 6);
  expect_rows(wk::cast(a, DType::f32), 1, 3);
  expect_rows(wk::transpose(a).transposed(), 1, 3);
  // At position 0 nothing turns.
  expect_rows(wk::rope(a, {.positions = device().zeros(DType::i32, {})}), 1, 3);
}

TEST_F(Large, OperationsAlongRowsReachTheEnd) {
  const double peak = std::exp(2);
  expect_rows(wk::softmax(a), 1.0 / width, peak / (peak + width - 1));
  expect_rows(wk::rms_norm(a, {.epsilon = 0}), 1, 3 / std::sqrt(1 + 8.0 / width));
  const Tensor sums = wk::cumsum(wk::cast(a, DType::f32)).select(1, width - 1);
  EXPECT_THAT(to_host(sums.slice(0, 0, rows - 1)), Each(width));
  EXPECT_THAT(to_host(sums.select(0, rows - 1)), ElementsAre(width + 2));
  EXPECT_THAT(to_host(wk::argmax(a, {.axis = 1}).slice(0, rows - 2, 2)), ElementsAre(0, width - 1));
}

TEST_F(Large, WhatIndicesCannotReachIsRefused) {
  const auto refused = [](const std::function<void()>& operation) {
    return throws(wk::ErrorCode::limit_exceeded, "over the limit of 2147483647", operation);
  };
  EXPECT_TRUE(refused([&] { wk::argmax(a); }));
  EXPECT_TRUE(refused([&] { wk::cumsum(a.reshape({elements})); }));
  EXPECT_TRUE(refused([&] { wk::softmax(a, {.axis = 0}); }));
  EXPECT_TRUE(refused([&] { wk::embedding(a, device().zeros(DType::i32, {1})); }));
}

TEST(LargeBytes, AreAllReached) {
  const wk::DeviceInfo& info = device().info();
  if (!info.is_gpu() || info.memory_bytes < 4 * elements || info.max_buffer_bytes < elements) {
    GTEST_SKIP() << "it takes a GPU with 8 GiB, and buffers of over 2 GiB";
  }
  REQUIRE_TYPE(std::uint8_t);
  REQUIRE_TYPE(std::uint64_t);
  const Tensor a = wk::fill(device().empty(DType::u8, {elements}), 1);
  wk::fill(a.slice(0, elements - 1, 1), 5);
  wk::add(a, a, {.out = a});
  EXPECT_THAT(to_host(wk::max(a)), ElementsAre(10));
  EXPECT_THAT(to_host(wk::sum(a)), ElementsAre(2 * elements + 8));
  EXPECT_THAT(to_host(wk::sum(a.reshape({2, elements / 2}), {.axis = 1})),
              ElementsAre(elements, elements + 8));
}

/// Tensors of bytes that span more than indices reach.
class FarBytes : public testing::Test {
 protected:
  void SetUp() override {
    const wk::DeviceInfo& info = device().info();
    if (is_slow_device() || info.memory_bytes < 3 * elements || info.max_buffer_bytes < elements)
      GTEST_SKIP() << "it takes a fast device with 6 GiB, and buffers of over 2 GiB";
    REQUIRE_TYPE(std::int8_t);
    all = device().empty(DType::i8, {rows, width});
  }

  static Tensor bytes(const Numbers& values, const wk::Shape& shape) {
    return wk::cast(floats(values), DType::i8).reshape(shape);
  }

  Tensor all;
};

TEST_F(FarBytes, AreTheResultAndEitherFactorOfAProduct) {
  const Tensor column = wk::fill(device().empty(DType::i8, {rows, 1}), 1);
  wk::fill(column.select(0, rows - 1), 3);
  const Tensor row = wk::fill(device().empty(DType::i8, {width}), 2);
  wk::matmul(column, row.reshape({1, width}), {.bias = column, .out = all});
  const Tensor left = wk::matmul(all, row, {.dtype = DType::i32});
  const Tensor right = wk::matmul(row, all.transposed(), {.dtype = DType::i32});
  for (const Tensor& sums : {left, right}) {
    EXPECT_THAT(to_host(sums.slice(0, 0, rows - 1)), Each(6 * width));
    EXPECT_THAT(to_host(sums.select(0, rows - 1)), ElementsAre(18 * width));
  }
}

TEST_F(FarBytes, MayLieBetweenTheRowsOfASmallView) {
  const Tensor far = all.slice(0, 0, 2, rows - 1).slice(1, 0, 2);
  far.copy_from(bytes({1, 2, 3, 4}, {2, 2}));
  EXPECT_THAT(to_host(wk::max_pool2d(far.reshape({1, 2, 2}), {2, 1})), ElementsAre(3, 4));
  EXPECT_TRUE(matches(wk::batch_norm(far, {.epsilon = 0}), {-1, -1, 1, 1}, 16));
  EXPECT_THAT(to_host(wk::matmul(far, far, {.bias = far, .out = far})), ElementsAre(8, 12, 18, 26));

  // The mask hides the first key from the first query, and the second from the second.
  far.copy_from(bytes({0, 1, 1, 0}, {2, 2}));
  const Tensor zeros = floats({0, 0}).reshape({2, 1});
  EXPECT_TRUE(matches(wk::attention(zeros, zeros, floats({3, 5}).reshape({2, 1}),
                                    {.mask = far.reinterpret(DType::boolean)}),
                      {5, 3}, 32));
}

TEST_F(FarBytes, AreRefusedByNameWhereTheyMustBeTakenWhole) {
  const auto refused = [](const std::string& what, const std::function<void()>& operation) {
    return throws(wk::ErrorCode::limit_exceeded, what, operation);
  };
  const Tensor keys = all.reshape({4 * rows, width / 4});
  EXPECT_TRUE(refused("attention: k is", [&] { wk::attention(keys.slice(0, 0, 1), keys, keys); }));
  EXPECT_TRUE(refused("batch_norm: the input is", [&] { wk::batch_norm(all); }));
  EXPECT_TRUE(refused("max_pool2d: the input is",
                      [&] { wk::max_pool2d(all.reshape({1, rows, width}), 2); }));
  EXPECT_TRUE(refused("matmul: the inner size", [&] { wk::matmul(all.storage(), all.storage()); }));
}

TEST(Broadcast, OfMoreThanTwoBillionElementsIsSummedWhole) {
  if (is_slow_device()) GTEST_SKIP() << "this device would take minutes";
  const Tensor row = floats(Numbers(width, 0.5));
  EXPECT_TRUE(matches(wk::sum(row.broadcast_to({rows, width})), {elements * 0.5}, 8));
}

TEST(Broadcast, WithAResultThatNoBufferHoldsIsRefused) {
  const std::uint64_t limit = device().info().max_buffer_bytes / 16 * 16;
  EXPECT_TRUE(throws(wk::ErrorCode::limit_exceeded, "over the limit of " + std::to_string(limit),
                     [&] { wk::relu(floats({1}).broadcast_to({limit / 4 + 1})); }));
  EXPECT_THAT(to_host(wk::relu(floats({-1, 2}))), ElementsAre(0, 2));
}

}  // namespace
