// Conversion between element types on the host, and copies to and from a device.
#include "cli/array.h"

#include <wavekiln/device.h>

#include <bit>
#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "support/error.h"

namespace wavekiln::cli {
namespace {

/// The nearest float with an odd last bit, unless one is exact. Rounding that to a 16-bit float
/// gives what rounding `value` directly would; going through the nearest float does not.
float round_to_odd(double value) {
  const auto nearest = static_cast<float>(value);
  if (nearest == value || !std::isfinite(nearest)) return nearest;
  const auto bits = std::bit_cast<std::uint32_t>(nearest);
  return std::bit_cast<float>((std::abs(nearest) > std::abs(value) ? bits - 1 : bits) | 1U);
}

/// `From` is the widest type of its kind: int64_t, uint64_t or double.
template <class To, class From>
std::optional<To> converted(From value) {
  if constexpr (Integer<To> && Integer<From>) {
    if (!std::in_range<To>(value)) return std::nullopt;
  } else if constexpr (Integer<To>) {
    const double whole = std::trunc(value);
    const double end = std::ldexp(1.0, std::numeric_limits<To>::digits);
    if (!(whole >= (std::is_signed_v<To> ? -end : 0.0) && whole < end)) return std::nullopt;
  }
  if constexpr (std::is_class_v<To>) {
    return To(round_to_odd(static_cast<double>(value)));
  } else {
    return static_cast<To>(value);
  }
}

template <class To, class From>
void convert_elements(const Array& from, Array& to) {
  using Whole = std::conditional_t<std::is_signed_v<From>, std::int64_t, std::uint64_t>;
  using Wide = std::conditional_t<!std::integral<From>, double, Whole>;
  for (std::size_t i = 0, size = from.size(); i < size; ++i) {
    const auto value = static_cast<Wide>(from.get<From>(i));
    const std::optional<To> result = converted<To>(value);
    if (!result) {
      fail(ErrorCode::invalid_argument, "element {} is {}, which {} cannot hold", i, value,
           to_string(to.type));
    }
    to.set(i, *result);
  }
}

}  // namespace

std::uint64_t bytes_for(DType type, const Shape& shape) {
  const std::uint64_t elements = shape.elements();
  if (elements > std::numeric_limits<std::int64_t>::max() / size_of(type)) {
    fail(ErrorCode::limit_exceeded, "an array of {} {} is too large for any machine",
         to_string(shape), to_string(type));
  }
  return elements * size_of(type);
}

Array Array::zeros(DType type, const Shape& shape) {
  return {type, shape, std::vector<std::byte>(bytes_for(type, shape))};
}

Array convert(const Array& from, DType type) {
  Array to = Array::zeros(type, from.shape);
  with_type(from.type, [&]<class From>(std::type_identity<From>) {
    with_type(type,
              [&]<class To>(std::type_identity<To>) { convert_elements<To, From>(from, to); });
  });
  return to;
}

Tensor upload(const Device& device, const Array& array) {
  return device.tensor(array.type, array.bytes, array.shape);
}

Array download(const Tensor& tensor) {
  Array array = Array::zeros(tensor.dtype(), tensor.shape());
  tensor.download_bytes(array.bytes);
  return array;
}

}  // namespace wavekiln::cli
