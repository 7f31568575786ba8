// The rules are those of the Vulkan specification's "Rasterization".
#include "render/setup.h"

#include <cmath>

namespace wavekiln::render {
namespace {

constexpr std::int32_t subpixels = 1 << subpixel_bits;

/// Twice the area, and positive if the corners run clockwise with y downwards.
template <class Corner>
std::int64_t area_of(const Corner& a, const Corner& b, const Corner& c) {
  return std::int64_t{b.x - a.x} * (c.y - a.y) - std::int64_t{c.x - a.x} * (b.y - a.y);
}

/// The first pixel whose centre lies at or after `place`.
std::int32_t pixel_from(float place) {
  const float inside = std::min<float>(longest_target_side, std::max(0.0F, place));
  return static_cast<std::int32_t>(std::ceil(inside - 0.5F));
}

std::int32_t rounded(double value) { return static_cast<std::int32_t>(std::lround(value)); }

}  // namespace

Setup::Setup(Records& records, const VertexLayout& layout, const PrimitiveState& state,
             Output output)
    : records_(records),
      layout_(layout),
      state_(state),
      output_(output),
      clipper_(records, layout, state) {
  const auto& [x, y, width, height, near, far] = state.viewport;
  in_viewport_ = state.scissor & Rect{pixel_from(x), pixel_from(std::min(y, y + height)),
                                      pixel_from(x + width), pixel_from(std::max(y, y + height))};
  // An edge of the viewport that runs between a pixel's samples has to cut.
  const auto is_whole = [](float edge) { return edge == std::floor(edge); };
  if (output.multisampled && !std::ranges::all_of(std::array{x, y, width, height}, is_whole)) {
    in_viewport_ = state.scissor;
    cuts_triangles_ |= outside::viewport;
  }
}

Setup::Corner Setup::corner(Vertex vertex) const {
  return {vertex, records_.get<std::int32_t>(vertex, word::x),
          records_.get<std::int32_t>(vertex, word::y)};
}

std::uint32_t Setup::beyond(Vertex vertex) const {
  return records_.get<std::uint32_t>(vertex, word::outside);
}

void Setup::point(Vertex vertex) {
  if (beyond(vertex) != 0) return;
  ++unclipped;
  widen_point(vertex, {vertex});
}

void Setup::line(Vertex from, Vertex to) {
  if ((beyond(from) & beyond(to)) != 0) return;
  const Polygon left =
      clipper_.clip(std::array{from, to}, (beyond(from) | beyond(to)) & outside::cuts_lines);
  if (left.count != 2) return;
  ++unclipped;
  widen_line(left.corners[0], left.corners[1], {state_.last_provokes ? to : from});
}

void Setup::triangle(Vertex a, Vertex b, Vertex c) {
  if ((beyond(a) & beyond(b) & beyond(c)) != 0) return;
  const bool fills = state_.polygon_mode == PolygonMode::fill;
  const std::uint32_t planes =
      (beyond(a) | beyond(b) | beyond(c)) & (fills ? cuts_triangles_ : outside::cuts_lines);
  if (planes == 0 && fills) {
    ++unclipped;
    return fill(a, {corner(a), corner(b), corner(c)});
  }
  const Polygon left = clipper_.clip(std::array{a, b, c}, planes);
  if (left.count < 3) return;
  ++unclipped;
  const Face seen = face(a, left);
  if (is_culled(seen)) return;
  if (!fills) return outline(left, seen);
  for (std::size_t i = 2; i < left.count; ++i) bin(piece(left, i), seen, in_viewport_);
}

inline Setup::Face Setup::face(Vertex provoking, const Corners& corners, std::int64_t area) const {
  return {provoking, state_.front_is_clockwise ? area <= 0 : area >= 0,
          state_.depth_bias ? depth_bias(*state_.depth_bias, corners) : 0};
}

float Setup::depth_bias(const DepthBias& bias, const Corners& corners) const {
  const auto& [a, b, c] = corners;
  std::array<double, 3> z{};
  for (std::size_t i = 0; i < 3; ++i) z[i] = records_.get(corners[i].vertex, word::depth);
  const double along_x = (z[1] - z[0]) * (c.y - a.y) - (z[2] - z[0]) * (b.y - a.y);
  const double along_y = (z[2] - z[0]) * (b.x - a.x) - (z[1] - z[0]) * (c.x - a.x);
  const double area = std::abs(static_cast<double>(area_of(a, b, c)));
  const double slope =
      area == 0 ? 0 : std::max(std::abs(along_x), std::abs(along_y)) * subpixels / area;
  const double farthest = std::max({std::abs(z[0]), std::abs(z[1]), std::abs(z[2]), 0x1p-126});
  // Depths are interpolated as floats, so a step below 2^-23 could be lost.
  const double step = bias.depth_bits == 32
                          ? std::ldexp(1.0, std::ilogb(farthest) - 23)
                          : std::max(1 / (std::ldexp(1.0, bias.depth_bits) - 1), 0x1p-23);
  const auto offset = static_cast<float>(slope * bias.slope + step * bias.constant);
  if (bias.limit > 0) return std::min(offset, bias.limit);
  return bias.limit < 0 ? std::max(offset, bias.limit) : offset;
}

void Setup::fill(Vertex provoking, const Corners& corners) {
  const Face seen = face(provoking, corners, area_of(corners[0], corners[1], corners[2]));
  if (!is_culled(seen)) bin(corners, seen, in_viewport_);
}

Setup::Corners Setup::piece(const Polygon& polygon, std::size_t last) const {
  return {corner(polygon.corners[0]), corner(polygon.corners[last - 1]),
          corner(polygon.corners[last])};
}

// Rounding may turn a sliver over, and gives it any slope, so the largest piece speaks for all.
Setup::Face Setup::face(Vertex provoking, const Polygon& polygon) const {
  Corners largest = piece(polygon, 2);
  const auto area = [](const Corners& one) { return area_of(one[0], one[1], one[2]); };
  for (std::size_t i = 3; i < polygon.count; ++i) {
    if (std::abs(area(piece(polygon, i))) > std::abs(area(largest))) largest = piece(polygon, i);
  }
  return face(provoking, largest, area(largest));
}

void Setup::outline(const Polygon& polygon, const Face& seen) {
  const auto at = [&](std::size_t i) { return corner(polygon.corners[i % polygon.count]); };
  for (std::size_t i = 0; i < polygon.count; ++i) {
    if (state_.polygon_mode == PolygonMode::points) {
      widen_point(at(i).vertex, seen);
    } else {
      widen_line(at(i).vertex, at(i + 1).vertex, seen);
    }
  }
}

Setup::Corner Setup::moved_copy(const Corner& from, std::int32_t x, std::int32_t y) {
  const auto inside = [](std::int32_t place) {
    return std::clamp(place, guard_band_low * subpixels, guard_band_high * subpixels);
  };
  const Corner copy{records_.add_copy(from.vertex, layout_.size()), inside(from.x + x),
                    inside(from.y + y)};
  records_.set(copy.vertex, word::x, copy.x);
  records_.set(copy.vertex, word::y, copy.y);
  return copy;
}

void Setup::widen_point(Vertex vertex, const Face& face) {
  const float given =
      layout_.point_size.count != 0 ? records_.get(vertex, layout_.point_size.first) : 1;
  const std::int32_t half = rounded(std::min(largest_point, std::max(1.0F, given)) * subpixels / 2);
  std::array<Corner, 4> square{};
  for (std::uint32_t i = 0; i < 4; ++i) {
    square[i] = moved_copy(corner(vertex), i % 2 == 0 ? -half : half, i < 2 ? -half : half);
    for (std::uint32_t axis = 0; axis < layout_.point_coord.count; ++axis)
      records_.set(square[i].vertex, layout_.point_coord.first + axis,
                   static_cast<float>(i >> axis & 1));
  }
  bin({square[0], square[1], square[2]}, face, state_.scissor);
  bin({square[3], square[2], square[1]}, face, state_.scissor);
}

void Setup::widen_line(Vertex from, Vertex to, const Face& face) {
  const std::array ends{corner(from), corner(to)};
  const std::int32_t run = ends[1].x - ends[0].x;
  const std::int32_t rise = ends[1].y - ends[0].y;
  if (run == 0 && rise == 0) return;
  const double width = std::min(widest_line, std::max(1.0F, state_.line_width));
  std::array<std::int32_t, 2> across{};
  std::array<std::int32_t, 2> nudge{};
  if (state_.bresenham_lines) {
    // A parallelogram has one run of pixels in each column or row. The fill rule takes in its lower
    // end, so a line that runs backwards is nudged to keep its start and lose its end.
    const std::size_t major = std::abs(run) >= std::abs(rise) ? 0 : 1;
    across[1 - major] = rounded(width) * subpixels / 2;
    nudge[major] = (major == 0 ? run : rise) < 0 ? 1 : 0;
  } else {
    const double scale = width * subpixels / 2 / std::hypot(run, rise);
    across = {rounded(-rise * scale), rounded(run * scale)};
  }
  std::array<Corner, 4> box{};
  for (std::size_t i = 0; i < 4; ++i) {
    const int side = i % 2 == 0 ? -1 : 1;
    box[i] = moved_copy(ends[i / 2], nudge[0] + side * across[0], nudge[1] + side * across[1]);
  }
  bin({box[0], box[1], box[2]}, face, state_.scissor);
  bin({box[3], box[2], box[1]}, face, state_.scissor);
}

void Setup::bin(const Corners& corners, const Face& face, const Rect& bounds) {
  const std::int64_t area = area_of(corners[0], corners[1], corners[2]);
  const Corner& a = corners[0];
  const Corner& b = corners[1 + static_cast<int>(area < 0)];
  const Corner& c = corners[2 - static_cast<int>(area < 0)];
  // How far a pixel's samples lie from its centre. No triangle covers its own last column or row.
  const std::int32_t spread = output_.multisampled ? 3 * subpixels / 8 : 0;
  const auto first = [&](std::int32_t low) {
    return (low + subpixels / 2 - 1 - spread) >> subpixel_bits;
  };
  const auto end = [&](std::int32_t high) {
    return (high + subpixels / 2 - 1 + spread) >> subpixel_bits;
  };
  const Rect box = bounds & Rect{first(std::min({a.x, b.x, c.x})), first(std::min({a.y, b.y, c.y})),
                                 end(std::max({a.x, b.x, c.x})), end(std::max({a.y, b.y, c.y}))};
  const std::uint32_t layer = layout_.layer.count != 0
                                  ? records_.get<std::uint32_t>(face.provoking, layout_.layer.first)
                                  : output_.layer;
  if (box.empty() || area == 0 || layer >= output_.grid.layers) return;

  // Whether the corner of a part that lies furthest inside an edge is still outside it.
  const auto misses = [](const Corner& from, const Corner& to, const Rect& part) {
    const Corner best{0, (from.y > to.y ? part.right : part.left) * subpixels,
                      (to.x > from.x ? part.bottom : part.top) * subpixels};
    return area_of(from, to, best) < 0;
  };
  const Rect tiles = TileGrid::tiles_of(box);
  const bool is_large = (tiles.right - tiles.left) * (tiles.bottom - tiles.top) > 2;
  for (std::int32_t row = tiles.top; row < tiles.bottom; ++row) {
    for (std::int32_t column = tiles.left; column < tiles.right; ++column) {
      const Rect part = box & TileGrid::pixels_of(column, row);
      if (is_large && (misses(a, b, part) || misses(b, c, part) || misses(c, a, part))) continue;
      const auto byte = [](std::int32_t pixel) {
        return static_cast<std::uint32_t>(pixel) % tile_side;
      };
      Triangle& entry =
          output_.bins[output_.grid.index(column, row, layer)].add_triangle(output_.job);
      entry.vertices = {a.vertex, b.vertex, c.vertex};
      entry.provoking = face.provoking | (face.is_back ? Triangle::back_bit : 0);
      entry.depth_bias = face.depth_bias;
      entry.box = byte(part.left) | byte(part.top) << 8 | byte(part.right - 1) << 16 |
                  byte(part.bottom - 1) << 24;
      ++binned;
    }
  }
}

}  // namespace wavekiln::render
