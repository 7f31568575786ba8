// The samples of an attachment as numbers, and how formats hold numbers.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "driver/graphics/state.h"

namespace wavekiln::test {

using Texel = std::array<double, 4>;

inline Texel texel_of(const Vec4& color) { return {color[0], color[1], color[2], color[3]}; }
inline Texel grey(double value) { return {value, value, value, value}; }
/// As a depth, a stencil value or any other single channel is read.
inline Texel red(double value) { return {value, 0, 0, 1}; }

struct Place {
  int x = 0;
  int y = 0;
  int sample = 0;
  int layer = 0;

  [[nodiscard]] bool in(const VkRect2D& pixels) const;
};
std::ostream& operator<<(std::ostream& out, const Place& place);

struct Picture {
  int samples = 1;
  std::vector<Texel> texels;  ///< Samples, then columns, rows and layers.

  [[nodiscard]] const Texel& operator[](const Place& place) const;
  [[nodiscard]] Place place_of(std::size_t index) const;
  /// Of the first channel.
  [[nodiscard]] double sum() const;
  /// A NaN is the same as itself.
  [[nodiscard]] bool is_same_as(const Picture& other) const;
};

/// Whether every sample is as expected. Nothing is expected where the function gives nothing.
testing::AssertionResult shows(const Picture& picture,
                               const std::function<std::optional<Texel>(const Place&)>& expected,
                               double tolerance = 0);
testing::AssertionResult shows(const Picture& picture, const Picture& expected,
                               double tolerance = 0);
testing::AssertionResult shows(const Picture& picture, const Texel& inside,
                               const VkRect2D& pixels = everywhere, const Texel& outside = {});

enum class Kind : std::uint8_t { unorm, snorm, srgb, sfloat, ufloat, uint };

struct Channel {
  Kind kind = Kind::unorm;
  int bits = 0;  ///< 0 if the format lacks it.
};
using Channels = std::array<Channel, 4>;

Channels channels_of(VkFormat color_format);
Channel depth_of(VkFormat format);
bool has_stencil(VkFormat format);

}  // namespace wavekiln::test
