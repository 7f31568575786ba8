// A shaded vertex is a record of 32-bit words: a header, its position, and then whatever the later
// stages need of the vertex shader's outputs.
#pragma once

#include <optional>

#include "raster/port.h"

namespace wavekiln::render {

/// The words that every record has.
namespace word {
// In the framebuffer. The first two are i32, in subpixels.
inline constexpr std::uint32_t x = 0;
inline constexpr std::uint32_t y = 1;
inline constexpr std::uint32_t depth = 2;
inline constexpr std::uint32_t inverse_w = 3;
inline constexpr std::uint32_t outside = 4;   ///< A bit for each plane that it lies beyond.
inline constexpr std::uint32_t position = 5;  ///< Four floats; the vertex shader's start here.
}  // namespace word

class VertexLayout {
 public:
  /// Some neighbouring words.
  struct Words {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
  };

  VertexLayout(const raster::StageInterface& vertex, const raster::StageInterface& fragment);

  [[nodiscard]] std::uint32_t size() const {
    return word::position + static_cast<std::uint32_t>(ports_.size());
  }
  /// What a word from `word::position` on holds, and how it is interpolated.
  [[nodiscard]] const raster::Port& port(std::uint32_t at) const {
    return ports_[at - word::position];
  }
  [[nodiscard]] std::optional<std::uint32_t> find(raster::Port::Name name,
                                                  std::uint32_t index = 0) const;

  Words clip_distances;
  Words cull_distances;
  Words point_size;
  Words point_coord;
  Words layer;

 private:
  Words add(raster::Port::Name name, const std::vector<raster::Port>& wanted);

  std::vector<raster::Port> ports_;
};

}  // namespace wavekiln::render
