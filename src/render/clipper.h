// From clip coordinates to the framebuffer's: projection, and clipping where that is needed.
#pragma once

#include <span>

#include "render/records.h"
#include "render/state.h"
#include "render/vertex_layout.h"

namespace wavekiln::render {

/// The bits of `word::outside`.
namespace outside {
inline constexpr std::uint32_t depth = 0x3;
inline constexpr std::uint32_t guard_band = 0xF << 2;
inline constexpr std::uint32_t viewport = 0xF << 6;
inline constexpr std::uint32_t clip_distances = 0xFF << 10;
inline constexpr std::uint32_t cull_distances = 0xFF << 18;
inline constexpr std::uint32_t not_finite = 1U << 31;

/// A triangle may reach beyond the viewport, since only its pixels inside are drawn.
inline constexpr std::uint32_t cuts_triangles = depth | guard_band | clip_distances | not_finite;
inline constexpr std::uint32_t cuts_lines = cuts_triangles | viewport;
}  // namespace outside

struct Polygon {
  /// Each plane adds at most one corner to a convex one. Rounding may add more, and those are lost.
  std::array<Vertex, 24> corners{};
  std::size_t count = 0;

  [[nodiscard]] std::span<const Vertex> all() const { return std::span(corners).first(count); }
};

class Clipper {
 public:
  Clipper(Records& records, const VertexLayout& layout, const PrimitiveState& state);

  /// Fills in a record's header.
  void project(Vertex vertex);
  /// What is left of a triangle, or of a line, inside `planes`. It has no corners if nothing is.
  Polygon clip(std::span<const Vertex> corners, std::uint32_t planes);

 private:
  [[nodiscard]] double distance(Vertex vertex, unsigned plane) const;
  [[nodiscard]] bool is_linear(std::uint32_t at) const;
  /// Until `clip` ends, vertices from `first_made` on hold inputs without perspective times w. One
  /// may have a w of zero, where the inputs themselves are infinite.
  Vertex cut(Vertex inside, Vertex beyond, unsigned plane, Vertex first_made);

  Records& records_;
  const VertexLayout& layout_;
  /// Of x, y and z in the framebuffer.
  std::array<float, 3> scale_{};
  std::array<float, 3> centre_{};
  /// A plane that is not the user's: this times one coordinate, plus that times w.
  struct Plane {
    unsigned axis;
    float of_axis;
    float of_w;
  };
  std::array<Plane, 10> planes_{};
};

}  // namespace wavekiln::render
