// The state that a graphics pipeline sets when it is bound, or that commands set in its place.
#pragma once

#include <vulkan/vulkan_core.h>

#include <memory>

#include "driver/capabilities.h"
#include "render/programs.h"
#include "render/targets.h"

namespace wavekiln::driver {

struct VertexInput {
  /// Refuses a binding beyond the limit.
  VertexInput(std::span<const VkVertexInputBindingDescription2EXT> bindings,
              std::span<const VkVertexInputAttributeDescription2EXT> attributes);

  struct Place {
    std::uint32_t binding = 0;
    std::uint32_t offset = 0;
    bool per_instance = false;
    std::uint32_t divisor = 1;
  };

  render::VertexState state;
  std::vector<Place> places;  ///< For each attribute.
  std::array<std::uint32_t, most_vertex_bindings> strides{};
};

struct DrawState {
  /// Takes over from `other` what a dynamic state stands for.
  void take(VkDynamicState part, const DrawState& other);

  // These take what Vulkan's commands do.
  void set_topology(VkPrimitiveTopology topology);
  void set_cull_mode(VkCullModeFlags faces);
  void set_viewport(const VkViewport& viewport);
  void set_depth_bias(float constant, float limit, float slope);
  void set_blend_constants(std::span<const float, 4> color);
  void set_depth_bounds(float lowest, float highest);
  void set_vertex_input(std::shared_ptr<const VertexInput> input);

  /// What the fragment program is specialised on, with all that has no effect left out.
  [[nodiscard]] render::FragmentState fragment_state(const render::Targets& targets) const;
  [[nodiscard]] render::PrimitiveState primitive_state(const render::Targets& targets) const;
  [[nodiscard]] render::FragmentConstants fragment_constants(std::uint32_t samples) const;

  std::shared_ptr<const VertexInput> vertex_input;
  std::array<std::uint32_t, most_vertex_bindings> strides{};
  render::PrimitiveState primitives;  ///< With no depth bias.
  render::DepthBias depth_bias;
  /// With no formats, and as if every test were on.
  render::FragmentState fragments;
  render::FragmentConstants constants;
  float share_of_samples = 0;  ///< That must be shaded on their own.
  bool discards = false;
  bool biases_depth = false;
  bool clamps_depth = false;
  bool tests_depth = false;
  bool tests_stencil = false;
  std::uint8_t logic_op = 0;
  bool uses_logic_op = false;
};

render::Rect rect_of(const VkRect2D& rect);
render::StencilState stencil_state_of(VkStencilOp fail, VkStencilOp pass, VkStencilOp depth_fail,
                                      VkCompareOp comparison);

}  // namespace wavekiln::driver
