// The two 8-bit floats. They are for storage: `cast` converts them and `mma` multiplies them.
#pragma once

#include <wavekiln/detail/api.h>

#include <concepts>
#include <cstdint>

namespace wavekiln {

namespace detail {
WK_API std::uint8_t round_to_float8(unsigned fraction_bits, float value) noexcept;
WK_API float widen_float8(unsigned fraction_bits, std::uint8_t bits) noexcept;

template <unsigned FractionBits>
class Float8 {
 public:
  /// Its other bits are the sign and the exponent.
  static constexpr unsigned fraction_bits = FractionBits;

  Float8() = default;
  /// Rounds to nearest, ties to even. Whatever is too large becomes the largest finite value.
  explicit Float8(float value) noexcept : bits_(round_to_float8(FractionBits, value)) {}
  operator float() const noexcept { return widen_float8(FractionBits, bits_); }

 private:
  std::uint8_t bits_ = 0;
};
}  // namespace detail

/// Up to 448, with a NaN and no infinities.
using Float8E4M3 = detail::Float8<3>;
/// Up to 57344, with NaNs and infinities.
using Float8E5M2 = detail::Float8<2>;

namespace detail {
template <class T>
concept Float8Type = std::same_as<T, Float8E4M3> || std::same_as<T, Float8E5M2>;
}

}  // namespace wavekiln
