// How a texel lies in memory, and its conversion on the host. Depth and stencil are planes of their
// own, each with a format whose one channel is the first.
#pragma once

#include <wavekiln/dtype.h>

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>

namespace wavekiln::raster {

/// What the bits of a channel stand for.
enum class Numeric : std::uint8_t {
  unorm,
  snorm,
  uscaled,
  sscaled,
  uint,
  sint,
  sfloat,  ///< Of 16 or 32 bits.
  ufloat,  ///< Five bits of exponent above the fraction, and no sign.
  srgb,
  shared_exponent,  ///< A mantissa of nine bits. The texel's top five bits are the exponent.
};

/// It has at most 32 bits, and crosses no multiple of 32.
struct Channel {
  std::uint8_t offset = 0;  ///< In bits, with the texel read as a little-endian number.
  std::uint8_t bits = 0;    ///< 0 if the format lacks the channel.
  Numeric numeric{};

  [[nodiscard]] constexpr bool is_signed() const {
    return numeric == Numeric::snorm || numeric == Numeric::sscaled || numeric == Numeric::sint;
  }
  [[nodiscard]] constexpr std::int64_t mask() const { return (std::int64_t{1} << bits) - 1; }
  // The range of its bits as an integer.
  [[nodiscard]] constexpr std::int64_t highest() const { return is_signed() ? mask() / 2 : mask(); }
  [[nodiscard]] constexpr std::int64_t lowest() const { return is_signed() ? -highest() - 1 : 0; }

  auto operator<=>(const Channel&) const = default;
};

struct Format {
  std::uint8_t bytes = 0;             ///< Of a texel; at most 16.
  std::array<Channel, 4> channels{};  ///< Red, green, blue, alpha.

  /// What a shader sees each channel as: f32, i32 or u32.
  [[nodiscard]] constexpr DType scalar() const {
    const Numeric numeric = channels[0].numeric;
    if (numeric == Numeric::uint) return DType::u32;
    return numeric == Numeric::sint ? DType::i32 : DType::f32;
  }
  /// The bytes of the integers as which code moves texels: the most of 4, 2 and 1 that fits.
  [[nodiscard]] constexpr unsigned unit() const { return bytes % 4 == 0 ? 4 : 2 - bytes % 2; }

  auto operator<=>(const Format&) const = default;
};

inline constexpr unsigned largest_texel = 16;

// The constants of Numeric::shared_exponent.
inline constexpr int shared_exponent_offset = 27;
inline constexpr int shared_exponent_bias = 24;  ///< A mantissa counts 2^(exponent - this).
inline constexpr double shared_exponent_highest = 65408;

/// The largest finite value of a channel of Numeric::ufloat.
constexpr double highest_ufloat(Channel channel) { return 65536 - (32768 >> (channel.bits - 5)); }

/// The bits of four scalars of a format's `scalar()`.
using Color = std::array<std::uint32_t, 4>;

/// A channel that the format lacks gives 0, or 1 if it is alpha.
Color decode(const Format& format, const std::byte* texel);
/// Saturates, and rounds to the nearest value. A NaN becomes 0 where the channel has none.
void encode(const Format& format, const Color& color, std::byte* texel);

}  // namespace wavekiln::raster
