// The orders of vertices are those of the Vulkan specification's "Primitive Topologies".
#include "render/assembly.h"

#include <cstring>
#include <limits>

namespace wavekiln::render {
namespace {

/// The type of an index where there are none.
struct Counted {};

template <class Index>
std::uint32_t index_at(const Elements& elements, std::uint32_t at) {
  if constexpr (std::is_same_v<Index, Counted>) {
    return at;
  } else {
    Index index = 0;
    if (at < elements.indices.size() / sizeof index)
      std::memcpy(&index, &elements.indices[std::size_t{at} * sizeof index], sizeof index);
    return index;
  }
}

template <class Index>
bool is_restart(std::uint32_t index) {
  if constexpr (std::is_same_v<Index, Counted>) {
    return false;
  } else {
    return index == std::numeric_limits<Index>::max();
  }
}

/// Calls `work` with a value of the indices' type.
template <class Work>
auto with_index_type(const Elements& elements, const Work& work) {
  switch (elements.index_bytes) {
    case 1: return work(std::uint8_t{});
    case 2: return work(std::uint16_t{});
    case 4: return work(std::uint32_t{});
    default: return work(Counted{});
  }
}

}  // namespace

std::uint32_t Elements::last_restart(std::uint32_t start, std::uint32_t begin,
                                     std::uint32_t end) const {
  return with_index_type(*this, [&]<class Index>(Index) {
    while (end > begin && !is_restart<Index>(index_at<Index>(*this, end - 1))) --end;
    return end > begin ? end : start;
  });
}

void Assembly::assemble(const Elements& elements, ElementRange range, const PrimitiveState& state) {
  with_index_type(elements,
                  [&]<class Index>(Index) { assemble_with<Index>(elements, range, state); });
}

template <class Index>
void Assembly::assemble_with(Elements elements, ElementRange range, const PrimitiveState& state) {
  const std::size_t length = range.end - range.begin;
  vertices.resize(3 * length);
  corners.resize(3 * length);
  std::uint32_t* corner = corners.data();
  std::uint32_t* const list = vertices.data();
  const std::uint64_t first = next_number_;
  std::uint64_t next = first;
  // With no branch, since which vertices are new follows no pattern.
  const auto add = [&](std::uint32_t at) {
    const std::uint32_t vertex = index_at<Index>(elements, at) + elements.base;
    Listed& seen = recent_[vertex % recent_.size()];
    const std::uint64_t is_new =
        std::uint64_t{seen.vertex != vertex} | std::uint64_t{seen.number < first};
    const std::uint64_t number = seen.number + ((next - seen.number) & -is_new);
    seen = {number, vertex};
    list[next - first] = vertex;
    next += is_new;
    *corner++ = static_cast<std::uint32_t>(number - first);
  };
  const auto add_triangle = [&](std::uint32_t provoking, std::uint32_t second,
                                std::uint32_t third) {
    for (const std::uint32_t at : {provoking, second, third}) add(at);
  };
  std::uint32_t start = range.start;
  std::uint32_t at = range.begin;
  if (state.topology == Topology::triangles && !state.restarts && !state.last_provokes) {
    // The commonest kind takes its elements as they come.
    for (at -= at % 3; at < range.end - range.end % 3; ++at) add(at);
  }
  for (; at < range.end; ++at) {
    if (state.restarts && is_restart<Index>(index_at<Index>(elements, at))) {
      start = at + 1;
      continue;
    }
    const std::uint32_t before = at - start;
    if (before + 1 < corners_of(state.topology)) continue;
    const std::uint32_t odd = before % 2;
    switch (state.topology) {
      case Topology::points: add(at); break;
      case Topology::lines:
        if (odd == 0) break;
        [[fallthrough]];
      case Topology::line_strip:
        add(at - 1);
        add(at);
        break;
      case Topology::triangles:
        if (before % 3 != 2) break;
        state.last_provokes ? add_triangle(at, at - 2, at - 1) : add_triangle(at - 2, at - 1, at);
        break;
      case Topology::triangle_strip:
        state.last_provokes ? add_triangle(at, at - 2 + odd, at - 1 - odd)
                            : add_triangle(at - 2, at - 1 + odd, at - odd);
        break;
      case Topology::triangle_fan:
        state.last_provokes ? add_triangle(at, start, at - 1) : add_triangle(at - 1, at, start);
        break;
    }
  }
  vertices.resize(next - first);
  next_number_ = next;
  corners.resize(corner - corners.data());
}

}  // namespace wavekiln::render
