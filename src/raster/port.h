// The inputs and outputs of vertex and fragment shaders, one 32-bit scalar at a time.
//
// In a module, each is a variable of the input or output space whose second immediate is its index
// among the stage's ports. Inputs are read before all else, and outputs are written last.
#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <vector>

namespace wavekiln::raster {

inline constexpr std::uint32_t most_locations = 32;
/// Of each of the two kinds.
inline constexpr std::uint32_t most_distances = 8;

/// Where Vulkan's four samples lie in a pixel. A single one lies at the centre.
inline constexpr std::array<std::array<float, 2>, 4> sample_places{
    {{0.375F, 0.125F}, {0.875F, 0.375F}, {0.125F, 0.625F}, {0.625F, 0.875F}}};

struct Port {
  /// Most are Vulkan's built-in variables.
  enum class Name : std::uint8_t {
    location,       ///< The user's. Its index is four times the location, plus the component.
    second_source,  ///< The same, for the second colour that blending may take.
    vertex_index,
    instance_index,
    base_vertex,
    base_instance,
    draw_index,
    view_index,
    position,
    point_size,
    clip_distance,
    cull_distance,
    layer,
    frag_coord,
    point_coord,
    front_facing,
    helper,
    sample_count,
    sample_id,
    sample_position,
    sample_mask,
    frag_depth,
    stencil_reference,
  };
  enum class Interpolation : std::uint8_t { perspective, linear, flat };
  enum class Sampling : std::uint8_t { centre, centroid, sample };

  Name name{};
  std::uint32_t index = 0;  ///< In a vector or an array.
  // These two matter for a fragment shader's inputs.
  Interpolation interpolation{};
  Sampling sampling{};

  auto operator<=>(const Port&) const = default;
};

struct StageInterface {
  std::vector<Port> inputs;
  std::vector<Port> outputs;
  bool early_tests = false;  ///< Depth and stencil are tested and written before the shader runs.
};

}  // namespace wavekiln::raster
