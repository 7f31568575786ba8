// Names and promotion of element types, and conversion of the 16-bit floats.
#include <wavekiln/dtype.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "support/error.h"

namespace wavekiln {
namespace {

constexpr std::array<std::string_view, 15> names{"bool", "i8",  "u8",  "i16",    "u16",
                                                 "i32",  "u32", "i64", "u64",    "f16",
                                                 "bf16", "f32", "f64", "f8e4m3", "f8e5m2"};
constexpr std::array<std::string_view, 15> numpy_names{
    "bool",   "int8",    "uint8",    "int16",   "uint16",  "int32",         "uint32",     "int64",
    "uint64", "float16", "bfloat16", "float32", "float64", "float8_e4m3fn", "float8_e5m2"};

/// Drops the low `count` bits, rounding to nearest with ties to even.
std::uint32_t shift_rounding(std::uint32_t bits, unsigned count) {
  return (bits + (1U << (count - 1)) - 1 + ((bits >> count) & 1)) >> count;
}

std::uint32_t f16_magnitude(std::uint32_t magnitude) {
  if (magnitude > 0x7F800000) return 0x7E00;
  if (magnitude >= 0x47800000) return 0x7C00;
  if (magnitude >= 0x38800000) return shift_rounding(magnitude - 0x38000000, 13);
  if (magnitude < 0x33000000) return 0;
  return shift_rounding((magnitude & 0x7FFFFF) | 0x800000, 126 - (magnitude >> 23));
}

}  // namespace

std::uint16_t detail::round_to_half(DType type, float value) noexcept {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const std::uint32_t sign = (bits >> 16) & 0x8000;
  const std::uint32_t magnitude = bits & 0x7FFFFFFF;
  if (type == DType::f16) return static_cast<std::uint16_t>(sign | f16_magnitude(magnitude));
  return static_cast<std::uint16_t>(sign |
                                    (std::isnan(value) ? 0x7FC0 : shift_rounding(magnitude, 16)));
}

float detail::widen_half(DType type, std::uint16_t bits) noexcept {
  if (type == DType::bf16) return std::bit_cast<float>(std::uint32_t{bits} << 16);
  const std::uint32_t magnitude = bits & 0x7FFFU;
  float value = static_cast<float>(magnitude) * 0x1p-24F;
  if (magnitude >= 0x0400) {
    value =
        std::bit_cast<float>((magnitude << 13) + (magnitude >= 0x7C00 ? 0x70000000 : 0x38000000));
  }
  return (bits & 0x8000) != 0 ? -value : value;
}

std::string_view to_string(DType type) noexcept { return names[static_cast<std::size_t>(type)]; }

DType parse_dtype(std::string_view name) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (name == names[i] || name == numpy_names[i]) return static_cast<DType>(i);
  }
  fail(ErrorCode::invalid_argument, "\"{}\" is no element type; the types are {}", name,
       join(names, ", "));
}

DType promote(DType a, DType b) noexcept {
  if (a > b) std::swap(a, b);  // The enumeration runs from bool over the integers to the floats.
  if (a == b || a == DType::boolean) return b;
  if (is_float8(b))
    return is_float(a) && !is_float8(a) ? a
                                        : promote(is_float8(a) ? DType::boolean : a, DType::f16);
  if (is_float(a)) return std::max(b, DType::f32);
  if (is_float(b))
    return size_of(a) == 1 ? b : std::max(b, size_of(a) == 2 ? DType::f32 : DType::f64);
  if (is_signed_integer(b) || !is_signed_integer(a)) return b;
  // Signed meets unsigned of its size or more: the next wider signed type, or f64 past the last.
  return b == DType::u64 ? DType::f64 : static_cast<DType>(static_cast<int>(b) + 1);
}

}  // namespace wavekiln
