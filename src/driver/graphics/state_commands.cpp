// The commands that set dynamic state. There is one viewport, and one scissor.
#include "driver/command_buffer.h"
#include "driver/graphics/drawing.h"

namespace wavekiln::driver {
namespace {

template <class Change>
void record(VkCommandBuffer commands, const Change& change) {
  from(commands).record([change](Execution& run) { change(drawing_of(run).change_state()); });
}

void record_switch(VkCommandBuffer commands, bool DrawState::* member, VkBool32 value) {
  record(commands, [=](DrawState& state) { state.*member = value == VK_TRUE; });
}

template <class T>
void set_faces(std::array<T, 2>& values, VkStencilFaceFlags faces, const T& value) {
  if ((faces & VK_STENCIL_FACE_FRONT_BIT) != 0) values[0] = value;
  if ((faces & VK_STENCIL_FACE_BACK_BIT) != 0) values[1] = value;
}

void record_faces(VkCommandBuffer commands,
                  std::array<render::Word, 2> render::FragmentConstants::* member,
                  VkStencilFaceFlags faces, render::Word value) {
  record(commands, [=](DrawState& state) { set_faces(state.constants.*member, faces, value); });
}

}  // namespace

void api::cmd_set_viewport_with_count(VkCommandBuffer commands, std::uint32_t,
                                      const VkViewport* all) {
  record(commands, [viewport = *all](DrawState& state) { state.set_viewport(viewport); });
}

void api::cmd_set_viewport(VkCommandBuffer commands, std::uint32_t first, std::uint32_t count,
                           const VkViewport* all) {
  if (first == 0) cmd_set_viewport_with_count(commands, count, all);
}

void api::cmd_set_scissor_with_count(VkCommandBuffer commands, std::uint32_t, const VkRect2D* all) {
  record(commands, [rect = rect_of(*all)](DrawState& state) { state.primitives.scissor = rect; });
}

void api::cmd_set_scissor(VkCommandBuffer commands, std::uint32_t first, std::uint32_t count,
                          const VkRect2D* all) {
  if (first == 0) cmd_set_scissor_with_count(commands, count, all);
}

void api::cmd_set_line_width(VkCommandBuffer commands, float width) {
  record(commands, [=](DrawState& state) { state.primitives.line_width = width; });
}

// A pattern may be set without the features that would let a pipeline use it.
void api::cmd_set_line_stipple(VkCommandBuffer, std::uint32_t, std::uint16_t) {}

void api::cmd_set_cull_mode(VkCommandBuffer commands, VkCullModeFlags faces) {
  record(commands, [=](DrawState& state) { state.set_cull_mode(faces); });
}

void api::cmd_set_front_face(VkCommandBuffer commands, VkFrontFace face) {
  record(commands, [=](DrawState& state) {
    state.primitives.front_is_clockwise = face == VK_FRONT_FACE_CLOCKWISE;
  });
}

void api::cmd_set_primitive_topology(VkCommandBuffer commands, VkPrimitiveTopology topology) {
  record(commands, [=](DrawState& state) { state.set_topology(topology); });
}

void api::cmd_set_primitive_restart_enable(VkCommandBuffer commands, VkBool32 on) {
  record(commands, [=](DrawState& state) { state.primitives.restarts = on == VK_TRUE; });
}

void api::cmd_set_rasterizer_discard_enable(VkCommandBuffer commands, VkBool32 on) {
  record_switch(commands, &DrawState::discards, on);
}

void api::cmd_set_vertex_input_ext(VkCommandBuffer commands, std::uint32_t binding_count,
                                   const VkVertexInputBindingDescription2EXT* bindings,
                                   std::uint32_t attribute_count,
                                   const VkVertexInputAttributeDescription2EXT* attributes) {
  const auto input = std::make_shared<const VertexInput>(std::span(bindings, binding_count),
                                                         std::span(attributes, attribute_count));
  record(commands, [=](DrawState& state) { state.set_vertex_input(input); });
}

void api::cmd_set_depth_bias_enable(VkCommandBuffer commands, VkBool32 on) {
  record_switch(commands, &DrawState::biases_depth, on);
}

void api::cmd_set_depth_bias(VkCommandBuffer commands, float constant, float limit, float slope) {
  record(commands, [=](DrawState& state) { state.set_depth_bias(constant, limit, slope); });
}

void api::cmd_set_depth_test_enable(VkCommandBuffer commands, VkBool32 on) {
  record_switch(commands, &DrawState::tests_depth, on);
}

void api::cmd_set_depth_write_enable(VkCommandBuffer commands, VkBool32 on) {
  record(commands, [=](DrawState& state) { state.fragments.writes_depth = on == VK_TRUE; });
}

void api::cmd_set_depth_compare_op(VkCommandBuffer commands, VkCompareOp op) {
  record(commands, [=](DrawState& state) {
    state.fragments.depth_comparison = static_cast<raster::Comparison>(op);
  });
}

void api::cmd_set_depth_bounds_test_enable(VkCommandBuffer commands, VkBool32 on) {
  record(commands, [=](DrawState& state) { state.fragments.tests_depth_bounds = on == VK_TRUE; });
}

void api::cmd_set_depth_bounds(VkCommandBuffer commands, float lowest, float highest) {
  record(commands, [=](DrawState& state) { state.set_depth_bounds(lowest, highest); });
}

void api::cmd_set_stencil_test_enable(VkCommandBuffer commands, VkBool32 on) {
  record_switch(commands, &DrawState::tests_stencil, on);
}

void api::cmd_set_stencil_op(VkCommandBuffer commands, VkStencilFaceFlags faces, VkStencilOp fail,
                             VkStencilOp pass, VkStencilOp depth_fail, VkCompareOp comparison) {
  record(commands, [faces, ops = stencil_state_of(fail, pass, depth_fail, comparison)](
                       DrawState& state) { set_faces(state.fragments.stencil, faces, ops); });
}

void api::cmd_set_stencil_compare_mask(VkCommandBuffer commands, VkStencilFaceFlags faces,
                                       std::uint32_t mask) {
  record_faces(commands, &render::FragmentConstants::stencil_compare_mask, faces, mask);
}

void api::cmd_set_stencil_write_mask(VkCommandBuffer commands, VkStencilFaceFlags faces,
                                     std::uint32_t mask) {
  record_faces(commands, &render::FragmentConstants::stencil_write_mask, faces, mask);
}

void api::cmd_set_stencil_reference(VkCommandBuffer commands, VkStencilFaceFlags faces,
                                    std::uint32_t value) {
  record_faces(commands, &render::FragmentConstants::stencil_reference, faces, value);
}

void api::cmd_set_blend_constants(VkCommandBuffer commands, const float given[4]) {
  record(commands, [color = std::array{given[0], given[1], given[2], given[3]}](DrawState& state) {
    state.set_blend_constants(color);
  });
}

void api::cmd_set_logic_op_ext(VkCommandBuffer commands, VkLogicOp op) {
  record(commands, [=](DrawState& state) { state.logic_op = static_cast<std::uint8_t>(op); });
}

}  // namespace wavekiln::driver
