// The conversions are those of the Vulkan specification's "Fixed-Point Data Conversions" and "Image
// Operations". texel_code.cpp has the same as IR.
#include "raster/format.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>

namespace wavekiln::raster {
namespace {

using Words = std::array<std::uint32_t, largest_texel / 4>;

std::uint32_t bits_of(float value) { return std::bit_cast<std::uint32_t>(value); }

double saturate(double value, double low, double high) {
  return std::isnan(value) ? 0 : std::clamp(value, low, high);
}

float from_srgb(float value) {
  return static_cast<float>(value <= 0.04045F ? value / 12.92
                                              : std::pow((value + 0.055) / 1.055, 2.4));
}

double to_srgb(double value) {
  return value <= 0.0031308 ? value * 12.92 : 1.055 * std::pow(value, 1 / 2.4) - 0.055;
}

std::uint32_t decode_channel(Channel channel, const Words& words) {
  const auto raw = static_cast<std::uint32_t>(words[channel.offset / 32] >> channel.offset % 32 &
                                              channel.mask());
  const std::int64_t code = raw > channel.highest() ? raw - channel.mask() - 1 : raw;
  const auto number = static_cast<float>(code);
  const auto highest = static_cast<float>(channel.highest());
  const auto half = [](std::uint32_t bits) {
    return bits_of(detail::widen_half(DType::f16, static_cast<std::uint16_t>(bits)));
  };
  switch (channel.numeric) {
    case Numeric::unorm:
    case Numeric::snorm: return bits_of(std::max(number / highest, -1.0F));
    case Numeric::srgb: return bits_of(from_srgb(number / highest));
    case Numeric::uscaled:
    case Numeric::sscaled: return bits_of(number);
    case Numeric::sfloat: return channel.bits == 16 ? half(raw) : raw;
    case Numeric::ufloat: return half(raw << (15 - channel.bits));
    case Numeric::shared_exponent: {
      const auto exponent = static_cast<int>(words[0] >> shared_exponent_offset);
      return bits_of(std::ldexp(number, exponent - shared_exponent_bias));
    }
    case Numeric::uint:
    case Numeric::sint: break;
  }
  return static_cast<std::uint32_t>(code);
}

std::int64_t encode_ufloat(Channel channel, double value) {
  const int fraction_bits = channel.bits - 5;
  if (std::isnan(value)) return channel.mask();
  if (value == HUGE_VAL) return std::int64_t{31} << fraction_bits;
  value = std::clamp(value, 0.0, highest_ufloat(channel));
  const int exponent = std::max(std::ilogb(value), -14);
  // The leading one, where there is one, adds itself to the exponent's field.
  return (std::int64_t{exponent + 14} << fraction_bits) +
         std::llrint(std::ldexp(value, fraction_bits - exponent));
}

std::uint32_t encode_shared_exponent(const Color& color) {
  std::array<double, 3> values{};
  for (std::size_t i = 0; i < 3; ++i) {
    values[i] = saturate(std::bit_cast<float>(color[i]), 0, shared_exponent_highest);
  }
  const double largest = std::ranges::max(values);
  int exponent = std::max(std::ilogb(largest), -16) + 16;
  const auto mantissa = [&](double value) {
    return static_cast<std::uint32_t>(
        std::lround(std::ldexp(value, shared_exponent_bias - exponent)));
  };
  if (mantissa(largest) == 512) ++exponent;
  return mantissa(values[0]) | mantissa(values[1]) << 9 | mantissa(values[2]) << 18 |
         static_cast<std::uint32_t>(exponent) << shared_exponent_offset;
}

std::int64_t encode_channel(Channel channel, std::uint32_t bits) {
  const auto value = std::bit_cast<float>(bits);
  const auto highest = static_cast<double>(channel.highest());
  switch (channel.numeric) {
    case Numeric::unorm: return std::llrint(saturate(value, 0, 1) * highest);
    case Numeric::snorm: return std::llrint(saturate(value, -1, 1) * highest);
    case Numeric::srgb: return std::llrint(to_srgb(saturate(value, 0, 1)) * highest);
    case Numeric::uscaled:
    case Numeric::sscaled:
      return std::llrint(saturate(value, static_cast<double>(channel.lowest()), highest));
    case Numeric::uint: return std::min<std::int64_t>(bits, channel.highest());
    case Numeric::sint:
      return std::clamp<std::int64_t>(static_cast<std::int32_t>(bits), channel.lowest(),
                                      channel.highest());
    case Numeric::ufloat: return encode_ufloat(channel, value);
    default: return channel.bits == 16 ? detail::round_to_half(DType::f16, value) : bits;
  }
}

}  // namespace

Color decode(const Format& format, const std::byte* texel) {
  Words words{};
  std::memcpy(words.data(), texel, format.bytes);
  Color color{0, 0, 0, format.scalar() == DType::f32 ? bits_of(1) : 1};
  for (std::size_t i = 0; i < 4; ++i) {
    if (format.channels[i].bits != 0) color[i] = decode_channel(format.channels[i], words);
  }
  return color;
}

void encode(const Format& format, const Color& color, std::byte* texel) {
  Words words{};
  if (format.channels[0].numeric == Numeric::shared_exponent) {
    words[0] = encode_shared_exponent(color);
  } else {
    for (std::size_t i = 0; i < 4; ++i) {
      const Channel channel = format.channels[i];
      if (channel.bits == 0) continue;
      const auto code =
          static_cast<std::uint32_t>(encode_channel(channel, color[i]) & channel.mask());
      words[channel.offset / 32] |= code << channel.offset % 32;
    }
  }
  std::memcpy(texel, words.data(), format.bytes);
}

}  // namespace wavekiln::raster
