// An output that no later stage reads gets no word, so the code that computes it is dead.
#include "render/vertex_layout.h"

#include <algorithm>

namespace wavekiln::render {

using raster::Port;

VertexLayout::VertexLayout(const raster::StageInterface& vertex,
                           const raster::StageInterface& fragment) {
  for (std::uint32_t i = 0; i < 4; ++i) ports_.push_back({Port::Name::position, i});
  add(Port::Name::location, fragment.inputs);
  clip_distances = add(Port::Name::clip_distance, vertex.outputs);
  cull_distances = add(Port::Name::cull_distance, vertex.outputs);
  point_size = add(Port::Name::point_size, vertex.outputs);
  point_coord = add(Port::Name::point_coord, fragment.inputs);
  layer = add(Port::Name::layer, vertex.outputs);
}

VertexLayout::Words VertexLayout::add(Port::Name name, const std::vector<Port>& wanted) {
  const std::uint32_t first = size();
  for (const Port& port : wanted) {
    if (port.name == name && !find(name, port.index)) ports_.push_back(port);
  }
  std::sort(ports_.begin() + (first - word::position), ports_.end());
  return {first, size() - first};
}

std::optional<std::uint32_t> VertexLayout::find(Port::Name name, std::uint32_t index) const {
  const auto found = std::ranges::find_if(
      ports_, [&](const Port& port) { return port.name == name && port.index == index; });
  if (found == ports_.end()) return std::nullopt;
  return word::position + static_cast<std::uint32_t>(found - ports_.begin());
}

}  // namespace wavekiln::render
