// The fixed-function state of a draw. Enumerations have the values of Vulkan's.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "raster/view.h"

namespace wavekiln::render {

inline constexpr unsigned most_colors = 8;
// An attachment is a plane, or two if it has depth and stencil. The colours come first.
inline constexpr unsigned depth_plane = most_colors;
inline constexpr unsigned stencil_plane = most_colors + 1;
inline constexpr unsigned plane_count = most_colors + 2;

inline constexpr std::int32_t longest_target_side = 16384;
inline constexpr int subpixel_bits = 8;
inline constexpr float widest_line = 128;
inline constexpr float largest_point = 1024;

/// Of pixels. The right and bottom edges lie outside.
struct Rect {
  std::int32_t left = 0;
  std::int32_t top = 0;
  std::int32_t right = 0;
  std::int32_t bottom = 0;

  [[nodiscard]] bool empty() const { return right <= left || bottom <= top; }
  [[nodiscard]] Rect operator&(const Rect& other) const {
    return {std::max(left, other.left), std::max(top, other.top), std::min(right, other.right),
            std::min(bottom, other.bottom)};
  }
  [[nodiscard]] Rect moved(std::int32_t x, std::int32_t y) const {
    return {left + x, top + y, right + x, bottom + y};
  }
  bool operator==(const Rect&) const = default;
};

// What code is specialised on. Whatever has no effect should keep its default.

struct Attribute {
  std::uint32_t location = 0;
  raster::Format format;
  bool operator==(const Attribute&) const = default;
};
using VertexState = std::vector<Attribute>;

enum class BlendFactor : std::uint8_t {
  // Each is followed by one minus itself.
  zero = 0,
  one = 1,
  source_color = 2,
  target_color = 4,
  source_alpha = 6,
  target_alpha = 8,
  constant_color = 10,
  constant_alpha = 12,
  source_alpha_saturate = 14,  ///< But for this one.
  second_color = 15,
  second_alpha = 17,
};
enum class BlendOp : std::uint8_t { add, subtract, reverse_subtract, min, max };

struct BlendEquation {
  BlendFactor source = BlendFactor::one;
  BlendFactor target = BlendFactor::zero;
  BlendOp op = BlendOp::add;
  bool operator==(const BlendEquation&) const = default;
};

struct ColorState {
  raster::Format format;        ///< Has no bytes where there is no attachment.
  std::uint8_t write_mask = 0;  ///< A bit for each channel.
  BlendEquation color;
  BlendEquation alpha;
  bool operator==(const ColorState&) const = default;
};

enum class StencilOp : std::uint8_t {
  keep,
  zero,
  replace,
  increment_and_clamp,
  decrement_and_clamp,
  invert,
  increment_and_wrap,
  decrement_and_wrap,
};

struct StencilState {
  StencilOp fail{};
  StencilOp pass{};
  StencilOp depth_fail{};
  raster::Comparison comparison = raster::Comparison::always;
  bool operator==(const StencilState&) const = default;
};

struct FragmentState {
  std::array<ColorState, most_colors> colors;
  /// A truth table. From the lowest bit on: source and target, source alone, target alone, neither.
  std::optional<std::uint8_t> logic_op;
  raster::Format depth_format;  ///< Has no bytes if depth is neither tested nor written.
  raster::Comparison depth_comparison = raster::Comparison::always;
  bool writes_depth = false;
  bool tests_depth_bounds = false;
  std::array<StencilState, 2> stencil;  ///< For front and back faces.
  std::uint8_t samples = 1;             ///< 1 or 4.
  bool covers_whole_pixels = false;     ///< Every sample is covered if the centre is.
  bool shades_samples = false;
  bool alpha_to_coverage = false;
  bool alpha_to_one = false;

  [[nodiscard]] bool tests_stencil() const { return stencil != decltype(stencil){}; }
  bool operator==(const FragmentState&) const = default;
};

// What is read at each draw.

enum class Topology : std::uint8_t {
  points,
  lines,
  line_strip,
  triangles,
  triangle_strip,
  triangle_fan,
};
enum class PolygonMode : std::uint8_t { fill, lines, points };

struct Viewport {
  float x = 0;
  float y = 0;
  float width = 0;
  float height = 0;  ///< May be negative.
  float near = 0;
  float far = 1;
};

struct DepthBias {
  float constant = 0;
  float limit = 0;  ///< 0 for none.
  float slope = 0;
  std::uint8_t depth_bits = 0;  ///< 32 for floats.
};

struct PrimitiveState {
  Topology topology = Topology::triangles;
  PolygonMode polygon_mode{};
  bool restarts = false;
  bool last_provokes = false;
  bool front_is_clockwise = false;
  bool culls_front = false;
  bool culls_back = false;
  bool clips_depth = true;
  bool depth_from_minus_one = false;
  bool bresenham_lines = false;
  float line_width = 1;
  Viewport viewport;
  Rect scissor;
  std::optional<DepthBias> depth_bias;
};

}  // namespace wavekiln::render
