// Takes a job's primitives through clipping and culling into bins. Points and lines become pairs of
// triangles there, with corners that are copies of their vertices.
#pragma once

#include "render/bins.h"
#include "render/clipper.h"

namespace wavekiln::render {

class Setup {
 public:
  struct Output {
    const TileGrid& grid;
    std::span<Bin> bins;
    std::uint32_t job = 0;
    std::uint32_t layer = 0;  ///< Unless the vertices say.
    bool multisampled = false;
  };

  /// The state's scissor lies inside the grid.
  Setup(Records& records, const VertexLayout& layout, const PrimitiveState& state, Output output);

  /// Must come before a vertex is used.
  void project(Vertex vertex) { clipper_.project(vertex); }
  void point(Vertex vertex);
  void line(Vertex from, Vertex to);
  /// The first provokes.
  void triangle(Vertex a, Vertex b, Vertex c);

  std::uint64_t unclipped = 0;  ///< Primitives of which something was left.
  std::uint64_t binned = 0;     ///< Entries in bins.

 private:
  struct Corner {
    Vertex vertex;
    std::int32_t x;
    std::int32_t y;
  };
  using Corners = std::array<Corner, 3>;

  /// What all the triangles of one primitive share.
  struct Face {
    Vertex provoking = 0;
    bool is_back = false;
    float depth_bias = 0;
  };

  [[nodiscard]] Corner corner(Vertex vertex) const;
  [[nodiscard]] std::uint32_t beyond(Vertex vertex) const;
  /// The area is positive if the polygon runs clockwise.
  [[nodiscard]] Face face(Vertex provoking, const Corners& corners, std::int64_t area) const;
  [[nodiscard]] Face face(Vertex provoking, const Polygon& polygon) const;
  /// The triangle of its fan that ends at that corner.
  [[nodiscard]] Corners piece(const Polygon& polygon, std::size_t last) const;
  [[nodiscard]] bool is_culled(const Face& face) const {
    return face.is_back ? state_.culls_back : state_.culls_front;
  }
  [[nodiscard]] float depth_bias(const DepthBias& bias, const Corners& corners) const;

  void fill(Vertex provoking, const Corners& corners);
  void outline(const Polygon& polygon, const Face& seen);
  Corner moved_copy(const Corner& from, std::int32_t x, std::int32_t y);
  void widen_point(Vertex vertex, const Face& face);
  void widen_line(Vertex from, Vertex to, const Face& face);
  void bin(const Corners& corners, const Face& face, const Rect& bounds);

  Records& records_;
  const VertexLayout& layout_;
  const PrimitiveState& state_;
  Output output_;
  Clipper clipper_;
  Rect in_viewport_;  ///< And in the scissor.
  std::uint32_t cuts_triangles_ = outside::cuts_triangles;
};

}  // namespace wavekiln::render
