// What every streaming operation owes to views, tails and empty tensors. Whether its numbers are
// right is tested beside the others of its kind.
#include "conformance/ops/views.h"

namespace {

using wk::Tensor;
using Out = std::optional<Tensor>;

/// Takes a matrix to one with as many rows.
struct Operation {
  const char* name;
  Tensor (*apply)(const Tensor& a, const Out& out);
};

#define OPERATION(name, ...)                                                     \
  Operation {                                                                    \
    #name, [](const Tensor& a, const Out& out) { return wk::name(__VA_ARGS__); } \
  }

Tensor row_numbers(const Tensor& a) {
  return device().tensor(counting<std::int32_t>(a.shape()[0]));
}

const std::array operations{
    OPERATION(swiglu, a, a, {.out = out}),
    OPERATION(copy, a, {.out = out}),
    OPERATION(sum, a, {.axis = 1, .keep_axis = true, .out = out}),
    OPERATION(dot, a, a, {.axis = 1, .keep_axis = true, .out = out}),
    OPERATION(cumsum, a, {.out = out}),
    OPERATION(softmax, a, {.out = out}),
    OPERATION(layer_norm, a, {.out = out}),
    OPERATION(rms_norm, a, {.residual = a, .out = out}),
    OPERATION(rope, a, {.out = out}),
    OPERATION(embedding, a, row_numbers(a), {.out = out}),
};

class EveryOperation : public testing::TestWithParam<Operation> {
 protected:
  static Tensor apply(const Tensor& a, const Out& out = {}) { return GetParam().apply(a, out); }
};
INSTANTIATE_TEST_SUITE_P(, EveryOperation, testing::ValuesIn(operations),
                         [](const auto& operation) { return operation.param.name; });

TEST_P(EveryOperation, GivesTheSameForAViewAsForItsCopy) {
  for (const Tensor& view : {random_tensor(DType::f32, {38, 11}, 1).transposed(),
                             random_tensor(DType::f32, {11, 79}, 2).slice(1, 1, 38, 2)}) {
    const Tensor copy = floats(elements_of(view), view.shape());
    EXPECT_TRUE(matches(apply(view), to_host(apply(copy)), 16, 8));
  }
}

TEST_P(EveryOperation, WritesNothingAroundItsOutput) {
  const Tensor a = random_tensor(DType::f32, {11, 38}, 3);
  const Tensor result = apply(a);
  const Numbers values = to_host(result);
  const std::size_t cols = result.shape()[1];
  constexpr std::size_t height = 13;
  constexpr std::size_t pitch = 48;
  for (const std::size_t left : {4, 5}) {  // Aligned, and not.
    Numbers expected(height * pitch, 77);
    const Tensor frame = floats(expected, {height, pitch});
    apply(a, frame.slice(0, 1, 11).slice(1, left, cols));
    for (std::size_t i = 0; i < values.size(); ++i) {
      expected[(1 + i / cols) * pitch + left + i % cols] = values[i];
    }
    EXPECT_TRUE(matches(frame, expected, 16, 8));
  }
}

TEST_P(EveryOperation, TakesEmptyTensors) {
  for (const wk::Shape& shape : {wk::Shape{0, 0}, {10, 0}, {0, 10}}) {
    const Tensor result = apply(device().zeros(DType::f32, shape));
    EXPECT_EQ(result.shape()[0], shape[0]);
    EXPECT_EQ(to_host(result), Numbers(result.shape()[1] == 1 ? shape[0] : 0, 0));
  }
  device().synchronize();
}

}  // namespace
