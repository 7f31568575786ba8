// Turns a part of a draw's elements into primitives, and lists the vertices to shade for them.
#pragma once

#include <span>

#include "render/state.h"

namespace wavekiln::render {

/// The indices of a draw, or the run of numbers that stands for them.
struct Elements {
  std::uint32_t count = 0;
  std::uint32_t base = 0;              ///< Added to each index. It wraps.
  std::uint32_t index_bytes = 0;       ///< 1, 2 or 4; or 0 to count from zero.
  std::span<const std::byte> indices;  ///< Beyond these, indices are zero.

  /// Where the strip or list that is under way at `end` began, if one began at `start` and none
  /// between that and `begin`.
  [[nodiscard]] std::uint32_t last_restart(std::uint32_t start, std::uint32_t begin,
                                           std::uint32_t end) const;
};

/// The primitives whose last element lies from `begin` up to `end`.
struct ElementRange {
  std::uint32_t start = 0;  ///< Of the strip or list that is under way at `begin`.
  std::uint32_t begin = 0;
  std::uint32_t end = 0;
};

constexpr unsigned corners_of(Topology topology) {
  return topology == Topology::points ? 1 : topology < Topology::triangles ? 2 : 3;
}

class Assembly {
 public:
  void assemble(const Elements& elements, ElementRange range, const PrimitiveState& state);

  /// The vertices' indices. Few come twice.
  std::vector<std::uint32_t> vertices;
  /// Each primitive's places among those. A triangle starts with its provoking vertex.
  std::vector<std::uint32_t> corners;

 private:
  template <class Index>
  void assemble_with(Elements elements, ElementRange range, const PrimitiveState& state);

  /// Vertices are numbered on from call to call, so what an earlier one listed is told by its
  /// number.
  struct Listed {
    std::uint64_t number = 0;
    std::uint32_t vertex = 0;
  };
  std::array<Listed, 1024> recent_{};  ///< By a vertex's low bits.
  std::uint64_t next_number_ = 1;
};

}  // namespace wavekiln::render
