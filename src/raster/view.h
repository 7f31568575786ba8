// What a shader reaches images through. Code is specialised on the states here, and takes the rest
// of a view or a sampler as arguments.
//
// Texels are packed, with x running fastest, then y, the sample, and the layer or z. A level holds
// all its layers, and the next level follows.
#pragma once

#include "raster/format.h"

namespace wavekiln::raster {

inline constexpr unsigned most_levels = 15;
/// Code indexes an image's memory with an i32.
inline constexpr std::uint64_t largest_image_bytes = std::uint64_t{1} << 31;
inline constexpr float largest_lod_bias = 16;

enum class Swizzle : std::uint8_t { red, green, blue, alpha, zero, one };

struct ViewState {
  /// With no bytes, there is no image: reads and queries give zeros, and writes are dropped.
  Format format;
  std::array<Swizzle, 4> swizzle{Swizzle::red, Swizzle::green, Swizzle::blue, Swizzle::alpha};
  bool mipmapped = false;  ///< It has more than one level.
  bool volume = false;     ///< Its depth halves from level to level, as layers do not.

  auto operator<=>(const ViewState&) const = default;
};

/// Some levels and layers of an image, or a row of texels in a buffer.
struct View {
  ViewState state;
  // Of the first level. None is 0.
  std::uint32_t width = 1;
  std::uint32_t height = 1;
  std::uint32_t depth = 1;  ///< Or layers, of which a cube has six.
  std::uint32_t levels = 1;
  std::uint32_t samples = 1;
  std::byte* texels = nullptr;  ///< Aligned to a texel, if that has a power of two of bytes.
  std::size_t bytes = 0;        ///< From there to the end of the last level.
  /// For each level, how many texels after `texels` it starts. Only for a mipmapped view.
  const std::uint32_t* level_starts = nullptr;
};

// These have the values of Vulkan's enumerations.
enum class Filtering : std::uint8_t { nearest, linear };
enum class Wrap : std::uint8_t { repeat, mirror, edge, border, mirror_once };
enum class Comparison : std::uint8_t {
  never,
  less,
  equal,
  less_equal,
  greater,
  not_equal,
  greater_equal,
  always,
};

struct SamplerState {
  Filtering magnify{};
  Filtering minify{};
  Filtering between_levels{};
  std::array<Wrap, 3> wrap{};
  Comparison comparison{};  ///< Of a reference, on the left, with a depth.
  bool unnormalized = false;
  Color border{};

  auto operator<=>(const SamplerState&) const = default;
};

struct Sampler {
  SamplerState state;
  float lod_bias = 0;
  float min_lod = 0;
  float max_lod = most_levels;
};

/// The parameters that code may ask for, named after the members that they stand for.
enum class Argument : std::uint8_t {
  // Of a view. The first two are buffers.
  texels,
  level_starts,
  width,
  height,
  depth,
  levels,
  samples,
  // Of a sampler.
  lod_bias,
  min_lod,
  max_lod,
};

/// A scalar's bits, or a buffer.
struct ArgumentValue {
  std::uint64_t bits = 0;
  const void* memory = nullptr;
  std::size_t bytes = 0;
};

ArgumentValue value_of(const View& view, Argument argument);
ArgumentValue value_of(const Sampler& sampler, Argument argument);

}  // namespace wavekiln::raster
