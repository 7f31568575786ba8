// Coverage is exact in integers. Every float is computed from the tile's corner by explicit fused
// steps, so a triangle's depths are the same in every pipeline and under every scissor.
#include "render/code/triangle_code.h"

namespace wavekiln::render {
namespace {

using raster::max;
using raster::min;

/// Further inside or outside than this, an edge has the same sign throughout a tile.
constexpr std::int64_t far_from_edge = 1 << 30;
static_assert(std::int64_t{guard_band_high - guard_band_low} << subpixel_bits <=
              far_from_edge / (2 * tile_side));

Terms entry_at(ir::ValueId triangles, Term index) {
  constexpr unsigned words = sizeof(Triangle) / 4;
  Terms entry;
  for (unsigned i = 0; i < words; ++i) entry.push_back(load_at(triangles, index * words + i));
  return entry;
}

Term wide(Term x) { return convert(x, DType::i64); }

}  // namespace

TriangleCode::TriangleCode(ir::ValueId triangles, Term index, ir::ValueId records,
                           const Point& tile)
    : records_(records),
      entry_(entry_at(triangles, index)),
      depth_(value(word::depth)),
      inverse_w_(value(word::inverse_w)),
      other_inverse_w_{word_of(1, word::inverse_w).as_float(),
                       word_of(2, word::inverse_w).as_float()} {
  depth_.first = depth_.first + entry_[4].as_float();
  std::vector<Point> corners;
  for (unsigned i = 0; i < 3; ++i) {
    corners.push_back({word_of(i, word::x).as_signed() - (tile[0] << subpixel_bits),
                       word_of(i, word::y).as_signed() - (tile[1] << subpixel_bits)});
  }
  for (unsigned i = 0; i < 3; ++i) {
    const Point& from = corners[(i + 1) % 3];
    const Point& to = corners[(i + 2) % 3];
    steps_.push_back({from[1] - to[1], to[0] - from[0]});
    at_corner_.push_back(wide(from[0]) * wide(to[1]) - wide(from[1]) * wide(to[0]));
  }
  const Term per_area = 1 / convert(at_corner_[0] + at_corner_[1] + at_corner_[2], DType::f32);
  const Term per_pixel = per_area * (1 << subpixel_bits);
  for (unsigned i = 1; i < 3; ++i) {
    planes_.push_back({steps_[i][0].to_float() * per_pixel, steps_[i][1].to_float() * per_pixel,
                       convert(at_corner_[i], DType::f32) * per_area});
  }
}

Term TriangleCode::word_of(unsigned vertex, std::uint32_t word) const {
  return load_at(records_, wide(entry_[vertex]) + word);
}

Terms TriangleCode::edges_at(const Point& offset) const {
  Terms edges;
  for (unsigned i = 0; i < 3; ++i) {
    const Term along_x = wide(steps_[i][0]);
    const Term along_y = wide(steps_[i][1]);
    // A sample on an edge belongs to the triangle only if that is a left edge or a top one.
    const Term yields = (((along_x << 32) + along_y - 1) >> 63);
    const Term exact =
        at_corner_[i] + along_x * wide(offset[0]) + along_y * wide(offset[1]) + yields;
    // A pixel's step is a multiple of what the shift drops, so no sign changes.
    edges.push_back(
        convert(min(max(exact >> subpixel_bits, -far_from_edge), far_from_edge), DType::i32));
  }
  return edges;
}

TriangleCode::Weights TriangleCode::weights_at(const Point& place) const {
  const auto on = [&](const std::array<Term, 3>& plane) {
    return fma(plane[0], place[0], fma(plane[1], place[1], plane[2]));
  };
  return {on(planes_[0]), on(planes_[1])};
}

TriangleCode::Weights TriangleCode::corrected(const Weights& on_screen) const {
  const Term w = 1 / inverse_w_.at(on_screen);
  return {on_screen[0] * other_inverse_w_[0] * w, on_screen[1] * other_inverse_w_[1] * w};
}

TriangleCode::Value TriangleCode::value(std::uint32_t word) const {
  const Term first = word_of(0, word).as_float();
  return {first, {word_of(1, word).as_float() - first, word_of(2, word).as_float() - first}};
}

Term TriangleCode::flat(std::uint32_t word) const {
  return load_at(records_, wide(entry_[3] & ~Triangle::back_bit) + word);
}

}  // namespace wavekiln::render
