// What a shader reaches images through. Code is specialised on the states here, and takes the rest
// of a view or a sampler as arguments.
//
// Texels are packed, with x running fastest, then y, the sample, and the layer or z. A level holds
// all its layers, and the next level follows.
#pragma once

#include <optional>
#include <span>

#include "raster/format.h"

namespace wavekiln::raster {

inline constexpr unsigned most_levels = 15;
/// Code indexes an image's memory with an i32.
inline constexpr std::uint64_t largest_image_bytes = std::uint64_t{1} << 31;
inline constexpr float largest_lod_bias = 16;
inline constexpr float largest_anisotropy = 16;
/// A filter loads runs of texels, so this much memory must follow the last one.
inline constexpr unsigned spare_bytes = 64;

/// For each level, how many texels after the first it starts. They fill a vector register.
using LevelStarts = std::array<std::uint32_t, most_levels + 1>;

enum class Swizzle : std::uint8_t { red, green, blue, alpha, zero, one };

/// How planes of luma and chroma make a colour. As in Vulkan, Y' is green, Cb blue and Cr red.
struct Ycbcr {
  /// These have the values of VkSamplerYcbcrModelConversion.
  enum class Model : std::uint8_t { rgb, expand_only, bt709, bt601, bt2020 };

  /// The planes after the view's own, each with its channels in their places. None has levels.
  std::array<Format, 2> chroma;
  std::array<bool, 2> halved{};   ///< Whether those planes have half the texels along x and y.
  std::array<bool, 2> cosited{};  ///< A halved texel then lies on the even one, and not between.
  Model model{};
  bool narrow_range = false;

  auto operator<=>(const Ycbcr&) const = default;
};

struct ViewState {
  /// With no bytes, there is no image: reads and queries give zeros, and writes are dropped.
  Format format;
  std::array<Swizzle, 4> swizzle{Swizzle::red, Swizzle::green, Swizzle::blue, Swizzle::alpha};
  bool mipmapped = false;  ///< It has more than one level.
  bool volume = false;     ///< Its depth halves from level to level, as layers do not.
  /// The fragments in a subgroup, up to 16, if each four of them tend to be a row of pixels.
  std::uint8_t block_lanes = 0;
  std::optional<Ycbcr> ycbcr;  ///< Such a view can only be sampled and measured.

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
  /// From there to the end of the last level, and of the spare bytes if the view is sampled.
  std::size_t bytes = 0;
  const LevelStarts* level_starts = nullptr;   ///< Only for a mipmapped view.
  std::array<std::span<std::byte>, 2> chroma;  ///< With their spare bytes.
};

// These have the values of Vulkan's enumerations.
enum class Filtering : std::uint8_t { nearest, linear };
enum class Wrap : std::uint8_t { repeat, mirror, edge, border, mirror_once };
enum class Reduction : std::uint8_t { average, min, max };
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
  Reduction reduction{};
  bool unnormalized = false;
  bool anisotropic = false;
  bool seamless = true;           ///< Otherwise each face of a cube is wrapped on its own.
  bool first_level_only = false;  ///< The bounds on the level of detail allow no other.
  Color border{};

  auto operator<=>(const SamplerState&) const = default;
};

struct Sampler {
  SamplerState state;
  float lod_bias = 0;
  float min_lod = 0;
  float max_lod = most_levels;
  float max_anisotropy = 1;
};

/// The parameters that code may ask for, named after the members that they stand for.
enum class Argument : std::uint8_t {
  // Of a view. The first four are buffers.
  texels,
  first_chroma,
  second_chroma,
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
  max_anisotropy,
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
