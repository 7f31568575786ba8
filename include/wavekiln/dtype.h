// Element types: their run-time names, and host types for the 16-bit floats.
#pragma once

#include <wavekiln/float8.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace wavekiln {

/// An element type: `i` is signed, `u` unsigned and `f` a float, of that many bits.
enum class DType : std::uint8_t {
  boolean,
  i8,
  u8,
  i16,
  u16,
  i32,
  u32,
  i64,
  u64,
  f16,
  bf16,
  f32,
  f64,
  // For storage only; see float8.h.
  f8e4m3,
  f8e5m2,
};

namespace detail {
WK_API std::uint16_t round_to_half(DType type, float value) noexcept;
WK_API float widen_half(DType type, std::uint16_t bits) noexcept;

/// A 16-bit float as it lies in memory. Host arithmetic happens in `float`.
template <DType Type>
class Half {
 public:
  Half() = default;
  /// Rounds to nearest, ties to even.
  explicit Half(float value) noexcept : bits_(round_to_half(Type, value)) {}
  operator float() const noexcept { return widen_half(Type, bits_); }

 private:
  std::uint16_t bits_ = 0;
};
}  // namespace detail

/// IEEE's binary16.
using Float16 = detail::Half<DType::f16>;
/// The upper half of a `float`.
using BFloat16 = detail::Half<DType::bf16>;

/// Of up to 64 bits, and no `bool`.
template <class T>
concept Integer = std::integral<T> && !std::same_as<T, bool> && sizeof(T) <= 8;
/// Of 16, 32 or 64 bits.
template <class T>
concept Float = std::same_as<T, float> || std::same_as<T, double> || std::same_as<T, Float16> ||
                std::same_as<T, BFloat16>;
/// What has arithmetic.
template <class T>
concept Number = Integer<T> || Float<T>;
/// What a kernel computes with.
template <class T>
concept Scalar = Number<T> || std::same_as<T, bool>;
/// What a tensor, tile or vector holds.
template <class T>
concept Component = Scalar<T> || detail::Float8Type<T>;

namespace detail {
template <Component T>
consteval DType find_dtype() {
  if (std::same_as<T, Float8E4M3>) return DType::f8e4m3;
  if (std::same_as<T, Float8E5M2>) return DType::f8e5m2;
  if (std::same_as<T, bool>) return DType::boolean;
  if (std::same_as<T, Float16>) return DType::f16;
  if (std::same_as<T, BFloat16>) return DType::bf16;
  if (Float<T>) return sizeof(T) == 4 ? DType::f32 : DType::f64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? DType::i8 : DType::u8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? DType::i16 : DType::u16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? DType::i32 : DType::u32;
  return std::is_signed_v<T> ? DType::i64 : DType::u64;
}
}  // namespace detail

/// The run-time name of `T`.
template <Component T>
inline constexpr DType dtype_of = detail::find_dtype<T>();

/// Calls `function(std::type_identity<T>{})` with the C++ type that `type` stands for.
template <class Function>
constexpr decltype(auto) with_type(DType type, Function&& function) {
  switch (type) {
    case DType::boolean: return function(std::type_identity<bool>{});
    case DType::i8: return function(std::type_identity<std::int8_t>{});
    case DType::u8: return function(std::type_identity<std::uint8_t>{});
    case DType::i16: return function(std::type_identity<std::int16_t>{});
    case DType::u16: return function(std::type_identity<std::uint16_t>{});
    case DType::i32: return function(std::type_identity<std::int32_t>{});
    case DType::u32: return function(std::type_identity<std::uint32_t>{});
    case DType::i64: return function(std::type_identity<std::int64_t>{});
    case DType::u64: return function(std::type_identity<std::uint64_t>{});
    case DType::f16: return function(std::type_identity<Float16>{});
    case DType::bf16: return function(std::type_identity<BFloat16>{});
    case DType::f32: return function(std::type_identity<float>{});
    case DType::f8e4m3: return function(std::type_identity<Float8E4M3>{});
    case DType::f8e5m2: return function(std::type_identity<Float8E5M2>{});
    case DType::f64: break;
  }
  return function(std::type_identity<double>{});
}

/// Bytes in memory. A boolean takes one.
constexpr std::size_t size_of(DType type) {
  return with_type(type, []<class T>(std::type_identity<T>) { return sizeof(T); });
}
/// The 8-bit floats count as floats, and a boolean is neither a float nor an integer.
constexpr bool is_float(DType type) { return type >= DType::f16; }
constexpr bool is_float8(DType type) { return type > DType::f64; }
constexpr bool is_integer(DType type) { return type != DType::boolean && !is_float(type); }
constexpr bool is_signed_integer(DType type) {
  return type == DType::i8 || type == DType::i16 || type == DType::i32 || type == DType::i64;
}

/// "bool", "i32", "bf16" and so on.
WK_API std::string_view to_string(DType type) noexcept;

/// Reads a name that `to_string` gives, or NumPy's ("float32", "uint8"). Throws for any other.
WK_API DType parse_dtype(std::string_view name);

/// The type in which two operands meet, by NumPy's rules. bf16 with f16 gives f32. An 8-bit
/// float counts as f16 beside another kind of number, and yields to bf16.
WK_API DType promote(DType a, DType b) noexcept;

}  // namespace wavekiln
