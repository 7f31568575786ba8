// How an image's texels lie in memory, and how a sampler reads between and beyond them.
#pragma once

#include <wavekiln/dtype.h>

namespace wavekiln {

/// One, two or four channels of the same kind. A kernel sees `unorm` channels as floats from 0 to
/// 1, and `snorm` ones as floats from -1 to 1.
enum class ImageFormat : std::uint8_t {
  // clang-format off
  r8_unorm, rg8_unorm, rgba8_unorm,
  r8_snorm, rg8_snorm, rgba8_snorm,
  r16_unorm, rg16_unorm, rgba16_unorm,
  r16_snorm, rg16_snorm, rgba16_snorm,
  r16_float, rg16_float, rgba16_float,
  r32_float, rg32_float, rgba32_float,
  r8_uint, rg8_uint, rgba8_uint,
  r8_sint, rg8_sint, rgba8_sint,
  r16_uint, rg16_uint, rgba16_uint,
  r16_sint, rg16_sint, rgba16_sint,
  r32_uint, rg32_uint, rgba32_uint,
  r32_sint, rg32_sint, rgba32_sint,
  // clang-format on
};

/// The type of one channel in host memory: `u8` for `rgba8_unorm`.
WK_API DType channel_type(ImageFormat format) noexcept;
/// 1, 2 or 4.
WK_API unsigned channel_count(ImageFormat format) noexcept;

/// "rgba8_unorm" and so on.
WK_API std::string_view to_string(ImageFormat format) noexcept;
/// Reads a name that `to_string` gives. Throws for any other.
WK_API ImageFormat parse_image_format(std::string_view name);

/// The nearest texel, or a blend of those around.
enum class Filter : std::uint8_t { nearest, linear };

/// What lies beyond an image's edge.
enum class Addressing : std::uint8_t {
  clamp,   ///< The texel at the edge.
  repeat,  ///< The image again.
  mirror,  ///< The image again, reflected at each edge.
  border,  ///< Texels that hold 0 in each of the format's channels.
};

/// How `ImageView::sample` reads. An axis that is left out is addressed like the one before it.
struct Sampler {
  Filter filter = Filter::linear;
  Addressing x = Addressing::clamp;
  Addressing y = x;
  Addressing z = y;
  bool operator==(const Sampler&) const = default;
};

}  // namespace wavekiln
