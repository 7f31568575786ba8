// Each dynamic state does what the same state in a pipeline does, and outlives binding pipelines.
#include "driver/graphics/fixture.h"
#include "driver/graphics/scene.h"

namespace wavekiln::test {
namespace {

struct Case {
  VkDynamicState part;
  void (*change)(State&);
  void (*prepare)(State&) = [](State&) {};
};

void set_faces(State& state, std::uint32_t VkStencilOpState::* member) {
  state.front.*member = 6;
  state.back.*member = 1;
}
void change_viewport(State& state) { state.viewport = {9, 70, 100, -60, 0.9F, 0.1F}; }
void change_scissor(State& state) { state.scissor = {{20, 10}, {80, 60}}; }

const Case cases[]{
    {VK_DYNAMIC_STATE_VIEWPORT, change_viewport},
    {VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT, change_viewport},
    {VK_DYNAMIC_STATE_SCISSOR, change_scissor},
    {VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT, change_scissor},
    {VK_DYNAMIC_STATE_LINE_WIDTH, [](State& s) { s.line_width = 4; },
     [](State& s) { s.topology = VK_PRIMITIVE_TOPOLOGY_LINE_LIST; }},
    {VK_DYNAMIC_STATE_CULL_MODE, [](State& s) { s.culled = VK_CULL_MODE_BACK_BIT; }},
    {VK_DYNAMIC_STATE_FRONT_FACE, [](State& s) { s.front_face = VK_FRONT_FACE_CLOCKWISE; }},
    {VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY,
     [](State& s) { s.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN; }},
    {VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE, [](State& s) { s.restarts = true; }},
    {VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE, [](State& s) { s.biases_depth = false; }},
    {VK_DYNAMIC_STATE_DEPTH_BIAS, [](State& s) { s.bias = {-50, -0.01F, -2}; }},
    {VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, [](State& s) { s.tests_depth = false; }},
    {VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, [](State& s) { s.writes_depth = false; }},
    {VK_DYNAMIC_STATE_DEPTH_COMPARE_OP,
     [](State& s) { s.depth_comparison = VK_COMPARE_OP_GREATER; }},
    {VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE, [](State& s) { s.tests_bounds = false; }},
    {VK_DYNAMIC_STATE_DEPTH_BOUNDS, [](State& s) { s.bounds = {0.55F, 0.9F}; }},
    {VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE, [](State& s) { s.tests_stencil = false; }},
    {VK_DYNAMIC_STATE_STENCIL_OP,
     [](State& s) { s.back.failOp = s.front.passOp = VK_STENCIL_OP_ZERO; }},
    {VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK,
     [](State& s) { set_faces(s, &VkStencilOpState::compareMask); }},
    {VK_DYNAMIC_STATE_STENCIL_WRITE_MASK,
     [](State& s) { set_faces(s, &VkStencilOpState::writeMask); }},
    {VK_DYNAMIC_STATE_STENCIL_REFERENCE,
     [](State& s) { set_faces(s, &VkStencilOpState::reference); }},
    {VK_DYNAMIC_STATE_BLEND_CONSTANTS, [](State& s) { s.blend_constants = {0.1F, 0.9F, 0.3F, 0}; }},
    {VK_DYNAMIC_STATE_LOGIC_OP_EXT, [](State& s) { s.logic_op = VK_LOGIC_OP_XOR; },
     [](State& s) { s.logic_op = VK_LOGIC_OP_OR; }},
    {VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE, [](State& s) { s.streams[0].stride *= 2; }},
    {VK_DYNAMIC_STATE_VERTEX_INPUT_EXT,
     [](State& s) {
       s.streams = {{2 * sizeof(Vertex)}, {sizeof(Vertex), 2}};
       s.attributes[1] = {16, 1, VK_FORMAT_R32G32_SFLOAT};
     }},
};

class DynamicState : public Graphics {
 protected:
  /// In which every part makes a difference.
  static State busy_state() {
    State state{
        .biases_depth = true, .bias = {200, 0, 1}, .tests_depth = true, .tests_bounds = true};
    state.bounds = {0.3F, 1};
    state.tests_stencil = true;
    state.front = {VK_STENCIL_OP_INVERT,
                   VK_STENCIL_OP_INCREMENT_AND_WRAP,
                   VK_STENCIL_OP_KEEP,
                   VK_COMPARE_OP_GREATER,
                   255,
                   255,
                   3};
    state.back = {VK_STENCIL_OP_KEEP,
                  VK_STENCIL_OP_REPLACE,
                  VK_STENCIL_OP_INCREMENT_AND_CLAMP,
                  VK_COMPARE_OP_NOT_EQUAL,
                  255,
                  255,
                  2};
    state.blends = {additive};
    state.blends[0].srcColorBlendFactor = VK_BLEND_FACTOR_CONSTANT_COLOR;
    state.blend_constants = {0.5, 0.5, 0.5, 0.5};
    return state;
  }

  void SetUp() override {
    Graphics::SetUp();
    into = frame({.colors = {VK_FORMAT_R8G8B8A8_UNORM},
                  .depth_stencil = VK_FORMAT_D32_SFLOAT_S8_UINT,
                  .clear_depth_stencil = {0.7F, 0}});
    Random random(11);
    Vertices all;
    while (all.size() < 512) {
      all.push_back(
          {at(random.between(0, width), random.between(0, height), random.between(0.1, 0.9)),
           random.color()});
    }
    vertices = buffer_of(all);
  }

  /// Draws after `prepare`, and gives all that the attachments then hold.
  Picture result_of(const Recording& prepare, std::optional<VkDeviceSize> stride = {}) {
    render(into, [&](VkCommandBuffer commands) {
      const std::array<VkDeviceSize, 2> offsets{};
      const std::array buffers{vertices.handle, vertices.handle};
      vkCmdBindVertexBuffers(commands, 0, 2, buffers.data(), offsets.data());
      if (stride)
        vkCmdBindVertexBuffers2(commands, 0, 1, buffers.data(), offsets.data(), nullptr, &*stride);
      Words indices = ramp<std::uint32_t>(30);
      indices[10] = 255;
      bind_indices(commands, indices, 1);
      prepare(commands);
      vkCmdDrawIndexed(commands, indices.size(), 3, 0, 0, 0);
    });
    Picture all;
    for (const Picture& one : read_all(into))
      all.texels.insert(all.texels.end(), one.texels.begin(), one.texels.end());
    return all;
  }
  Picture result_of(const State& state) {
    return result_of([&](VkCommandBuffer commands) { use(commands, state, into); });
  }

  Frame into;
  Buffer vertices;
};

TEST_F(DynamicState, EachPartActsAsInAPipelineAndOutlivesBindings) {
  for (const auto& [part, change, prepare] : cases) {
    SCOPED_TRACE("VkDynamicState " + std::to_string(part));
    State before = busy_state();
    prepare(before);
    State after = before;
    change(after);
    const Picture expected = result_of(after);
    EXPECT_FALSE(expected.is_same_as(result_of(before)));

    before.dynamic = {part};
    State other = before;
    other.fragment = "flat";
    const auto set_first = [&](VkCommandBuffer commands) {
      set_state(commands, after, {part});
      for (const State* state : {&other, &before})
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline(*state, into));
    };
    if (part == VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE) {
      EXPECT_TRUE(shows(result_of(set_first, after.streams[0].stride), expected));
      continue;
    }
    EXPECT_TRUE(shows(result_of(set_first), expected));
    // A draw with no samples has the old value in use.
    const auto set_last = [&](VkCommandBuffer commands) {
      use(commands, before, into);
      vkCmdDraw(commands, 1, 1, 0, 0);
      set_state(commands, after, {part});
    };
    EXPECT_TRUE(shows(result_of(set_last), expected));
  }
}

TEST_F(DynamicState, DiscardingPrimitivesIsSwitchedOnAndOff) {
  for (const bool discards : {false, true}) {
    State state = busy_state();
    state.discards = !discards;
    state.dynamic = {VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE};
    const Picture picture = result_of([&](VkCommandBuffer commands) {
      use(commands, state, into);
      vkCmdSetRasterizerDiscardEnable(commands, discards);
    });
    State expected = busy_state();
    if (discards) expected.scissor = {};
    EXPECT_TRUE(shows(picture, result_of(expected)));
  }
}

TEST_F(DynamicState, APipelineWithoutAnyPutsItsOwnInPlace) {
  const State fixed = busy_state();
  State changed = fixed;
  for (const Case& one : cases) {
    one.change(changed);
    if (one.part != VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT &&
        one.part != VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT &&
        std::ranges::count(changed.dynamic, one.part) == 0) {
      changed.dynamic.push_back(one.part);
    }
  }
  const auto after_dynamic = [&](VkCommandBuffer commands) {
    use(commands, changed, into);
    use(commands, fixed, into);
  };
  EXPECT_TRUE(shows(result_of(after_dynamic), result_of(fixed)));
}

}  // namespace
}  // namespace wavekiln::test
