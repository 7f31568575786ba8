// IR for one triangle of a bin: which samples it covers, and what its vertices' values come to
// there. All places are in pixels from the tile's corner.
#pragma once

#include "render/code/shader_code.h"

namespace wavekiln::render {

/// A pair of f32, or of i32.
using Point = std::array<Term, 2>;

/// Its constructor emits what is done once for the triangle, with scalars that all lanes share.
class TriangleCode {
 public:
  /// The weights of the second and third vertices.
  using Weights = std::array<Term, 2>;
  /// A value at the first vertex, and how much higher it is at the other two.
  struct Value {
    Term first;
    std::array<Term, 2> rises;

    [[nodiscard]] Term at(const Weights& weights) const {
      return fma(rises[0], weights[0], fma(rises[1], weights[1], first));
    }
  };

  /// `tile` is the tile's first pixel.
  TriangleCode(ir::ValueId triangles, Term index, ir::ValueId records, const Point& tile);

  /// The left, top, right or bottom pixel that it may touch.
  [[nodiscard]] Term box(unsigned side) const {
    return ((entry_[5] >> 8 * side) & 0xFF).as_signed();
  }
  [[nodiscard]] Term is_back() const { return entry_[3].as_signed() < 0; }

  /// For each edge, an i32 that is negative if a place in the tile's first pixel is outside it.
  /// `offset` is that place, in subpixels.
  [[nodiscard]] Terms edges_at(const Point& offset) const;
  /// How that number changes from one pixel to the next along an axis.
  [[nodiscard]] Term edge_step(unsigned edge, unsigned axis) const { return steps_[edge][axis]; }

  /// On the screen, with no regard to perspective.
  [[nodiscard]] Weights weights_at(const Point& place) const;
  [[nodiscard]] Weights corrected(const Weights& on_screen) const;

  /// Of a word of the records that holds a float.
  [[nodiscard]] Value value(std::uint32_t word) const;
  [[nodiscard]] Term flat(std::uint32_t word) const;
  [[nodiscard]] const Value& depth() const { return depth_; }
  [[nodiscard]] const Value& inverse_w() const { return inverse_w_; }

 private:
  [[nodiscard]] Term word_of(unsigned vertex, std::uint32_t word) const;

  ir::ValueId records_;
  Terms entry_;  ///< The words of a `Triangle`.
  Value depth_;
  Value inverse_w_;
  Point other_inverse_w_;
  /// Edge i faces vertex i. Its function is the cross product in square subpixels, positive inside.
  std::vector<Point> steps_;
  Terms at_corner_;                          ///< i64.
  std::vector<std::array<Term, 3>> planes_;  ///< For each weight: along x, along y, at the corner.
};

}  // namespace wavekiln::render
