// Operands in many layouts, and their elements as the host finds them with no operation's help.
#pragma once

#include "conformance/conformance.h"

using Numbers = std::vector<double>;
using wk::DType;

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

#define REQUIRE_DTYPE(type) \
  if (!device().info().supports(type)) GTEST_SKIP() << "the device has no " << wk::to_string(type)

/// A test that runs for each of some element types.
class ForType : public testing::TestWithParam<DType> {
 public:
  static std::string name(const testing::TestParamInfo<DType>& info) {
    return std::string(wk::to_string(info.param));
  }

 protected:
  void SetUp() override { REQUIRE_DTYPE(type); }

  const DType type = GetParam();
};

inline wk::Tensor random_tensor(DType type, const wk::Shape& shape, unsigned seed, double low = -2,
                                double high = 2) {
  if (wk::is_integer(type) && !wk::is_signed_integer(type)) low = std::max(low, 0.0);
  Numbers values =
      random_numbers(type == DType::boolean ? DType::i8 : type, shape.elements(), seed, low, high);
  return to_device(type, values, shape);
}

inline wk::Tensor filled_tensor(DType type, const wk::Shape& shape, double value) {
  return to_device(type, Numbers(shape.elements(), value), shape);
}

inline wk::Tensor floats(const Numbers& values, const wk::Shape& shape) {
  return to_device(DType::f32, values, shape);
}
inline wk::Tensor floats(const Numbers& values) { return floats(values, {values.size()}); }

/// In row-major order.
inline Numbers elements_of(const wk::Tensor& view) {
  Numbers stored = to_host(view.storage());
  if (view.is_contiguous()) return stored;
  std::vector<std::size_t> places{0};
  for (int axis = 0; const std::uint64_t length : view.shape()) {
    const std::uint64_t stride = view.stride(axis++);
    std::vector<std::size_t> finer;
    for (const std::size_t place : places) {
      for (std::uint64_t i = 0; i < length; ++i) finer.push_back(place + i * stride);
    }
    places = std::move(finer);
  }
  Numbers values;
  for (const std::size_t place : places) values.push_back(stored[place]);
  return values;
}

/// What `function` makes of each line along `axis`, as a tensor's elements. Its results must all be
/// equally long.
inline Numbers along(const Numbers& values, const wk::Shape& shape, std::size_t axis,
                     const std::function<Numbers(Numbers)>& function) {
  const std::size_t length = shape[axis];
  std::size_t inner = 1;
  for (std::size_t i = axis + 1; i < shape.rank(); ++i) inner *= shape[i];
  const std::size_t lines = values.size() / length;
  Numbers all;
  for (std::size_t line = 0; line < lines; ++line) {
    Numbers given(length);
    for (std::size_t i = 0; i < length; ++i) {
      given[i] = values[(line / inner * length + i) * inner + line % inner];
    }
    const Numbers result = function(std::move(given));
    all.resize(lines * result.size());
    for (std::size_t i = 0; i < result.size(); ++i) {
      all[(line / inner * result.size() + i) * inner + line % inner] = result[i];
    }
  }
  return all;
}
inline Numbers along(const wk::Tensor& a, std::size_t axis,
                     const std::function<Numbers(Numbers)>& function) {
  return along(elements_of(a), a.shape(), axis, function);
}

/// `function` of each pair of elements of two tensors that broadcast to `shape`.
inline Numbers pairwise(const wk::Tensor& a, const wk::Tensor& b, const wk::Shape& shape,
                        const std::function<double(double, double)>& function) {
  Numbers result = elements_of(a.broadcast_to(shape));
  std::ranges::transform(result, elements_of(b.broadcast_to(shape)), result.begin(), function);
  return result;
}

/// Within the rounding of the tensor's type, after `steps` epsilons of what that is computed in.
/// `size` is that of the terms, where they may have cancelled.
inline testing::AssertionResult matches(const wk::Tensor& actual, const Numbers& expected,
                                        double steps = 0, double size = 0) {
  const double own = epsilon_of(actual.dtype());
  const double computed = steps * std::min(own, epsilon_of(DType::f32));
  // Denormals have fewer bits, and some devices flush those of f16.
  const double tiny = actual.dtype() == DType::f8e4m3                                   ? 0x1p-10
                      : actual.dtype() == DType::f16 || actual.dtype() == DType::f8e5m2 ? 0x1p-14
                                                                                        : 0;
  return all_close(elements_of(actual), expected, computed * size + tiny, computed + own / 2)
         << " in " << wk::to_string(actual.shape()) << " " << wk::to_string(actual.dtype());
}
