// The reference's geometry: from a draw to the samples that its primitives cover, and the values
// there.
//
// A primitive that needs no clipping has exact coverage, in integers. Clipping and the widening of
// lines make new vertices, which a device may round. There a sample within a subpixel of an edge is
// left open.
#pragma once

#include <algorithm>
#include <cstdint>

#include "driver/graphics/picture.h"
#include "driver/graphics/scene.h"

namespace wavekiln::test {

/// The values that the specification allows.
struct Range {
  Range(double value = 0) : low(value), high(value) {}
  Range(double lowest, double highest) : low(lowest), high(highest) {}

  static Range anything() { return {-1e30, 1e30}; }
  [[nodiscard]] double magnitude() const { return std::max(-low, high); }
  [[nodiscard]] Range widened(double by) const { return {low - by, high + by}; }
  [[nodiscard]] Range clamped(double lowest, double highest) const {
    return {std::clamp(low, lowest, highest), std::clamp(high, lowest, highest)};
  }
  friend Range operator+(Range a, Range b) { return {a.low + b.low, a.high + b.high}; }
  friend Range operator-(Range a, Range b) { return {a.low - b.high, a.high - b.low}; }
  friend Range operator*(Range a, Range b) {
    const auto [low, high] =
        std::minmax({a.low * b.low, a.low * b.high, a.high * b.low, a.high * b.high});
    return {low, high};
  }

  double low;
  double high;
};
using Color = std::array<Range, 4>;

enum class Answer : std::uint8_t { no, open, yes };

/// A function of a place on the screen, in pixels.
struct Plane {
  double x = 0;
  double y = 0;
  double constant = 0;

  [[nodiscard]] double at(double column, double row) const {
    return x * column + y * row + constant;
  }
  Plane operator+(const Plane& other) const {
    return {x + other.x, y + other.y, constant + other.constant};
  }
  Plane operator*(double factor) const { return {x * factor, y * factor, constant * factor}; }
};

/// A point, a line or a triangle.
struct Shape {
  struct Corner {
    std::array<double, 4> position;
    Vertex vertex;
    Plane weight;  ///< Its share in a place of the primitive, over that place's w.
  };

  [[nodiscard]] Answer covers(double x, double y) const;
  /// In normalised device coordinates.
  [[nodiscard]] Plane depth() const;
  [[nodiscard]] Range depth_at(double x, double y) const;
  [[nodiscard]] Color color_at(double x, double y, Interpolation kind, bool multisampled) const;

  std::vector<Corner> corners;
  Vec4 flat_color{};
  bool is_back = false;
  /// In subpixels, the factors of x and y and a constant. Not negative inside.
  std::vector<std::array<std::int64_t, 3>> exact_edges;
  std::vector<Plane> rounded_edges;  ///< Positive inside.
  double play = 0x1p-13;             ///< How far rounding may move it, in pixels.
  Range columns = Range::anything();
  Range rows = Range::anything();
};

/// In the order of drawing, and without those that are culled.
std::vector<Shape> shapes_of(const Draw& draw);

}  // namespace wavekiln::test
