// Hands a pipeline's shaders to the rasterizer's compiler.
#include "driver/graphics/graphics_pipeline.h"

#include "driver/device.h"
#include "driver/graphics/drawing.h"
#include "ir/rewrite.h"

namespace wavekiln::driver {

using spirv::reader::Translation;

Hazards::Hazards(const Translation& read) {
  if (read.module.stage != ir::Stage::fragment) return;
  ir::ValueMap<bool> is_image;
  for (std::size_t i = 0; i < read.sources.size(); ++i)
    is_image[read.module.params[i].value] =
        read.sources[i].kind == spirv::reader::Source::Kind::image;
  const auto definitions = ir::find_definitions(read.module);
  ir::for_each_inst(read.module.body, [&](const ir::Inst& inst) {
    loops |= inst.op == ir::Op::loop || inst.op == ir::Op::for_;
    helpers |= ir::info(inst.op).effect == ir::Effect::convergent;
    if (inst.op != ir::Op::element || is_image.get(inst.operands[0])) return;
    const ir::Inst* const index = definitions.get(inst.operands[1]);
    indices |= index == nullptr || index->op != ir::Op::constant;
  });
}

namespace {

/// The words of `void main() {}`, which stands in where a pipeline has no fragment shader.
constexpr std::uint32_t empty_fragment_shader[] = {
    0x07230203, 0x00010000, 0, 5,          0,  // The header.
    0x00020011, 1,                             // OpCapability Shader
    0x0003000E, 0,          1,                 // OpMemoryModel Logical GLSL450
    0x0005000F, 4,          1, 0x6E69616D, 0,  // OpEntryPoint Fragment %1 "main"
    0x00020013, 2,                             // %2 = OpTypeVoid
    0x00030021, 3,          2,                 // %3 = OpTypeFunction %2
    0x00050036, 2,          1, 0,          3,  // %1 = OpFunction %2 None %3
    0x000200F8, 4,                             // %4 = OpLabel
    0x000100FD,                                // OpReturn
    0x00010038,                                // OpFunctionEnd
};

ShaderSource source_of(const Device& device, const VkGraphicsPipelineCreateInfo& info,
                       VkShaderStageFlagBits wanted) {
  for (const VkPipelineShaderStageCreateInfo& stage : std::span(info.pStages, info.stageCount)) {
    // Any third kind is refused here.
    if (stage.stage == wanted || (stage.stage != VK_SHADER_STAGE_VERTEX_BIT &&
                                  stage.stage != VK_SHADER_STAGE_FRAGMENT_BIT)) {
      return {device, stage, info.layout};
    }
  }
  if (wanted == VK_SHADER_STAGE_VERTEX_BIT) refuse(VK_ERROR_UNKNOWN, "it has no vertex shader");
  const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                      .codeSize = sizeof empty_fragment_shader,
                                      .pCode = empty_fragment_shader};
  return {device, {.pNext = &code, .stage = wanted, .pName = "main"}, info.layout};
}

}  // namespace

template <class Program>
template <class State>
GraphicsPipeline::Stage<Program>::Stage(Translation read, const ShaderSource& source,
                                        const State& state, const render::VertexLayout& layout)
    : hazards(read),
      parameters(prepare(read, source.layouts, source.robust || hazards.need_guards())),
      program({std::move(read.module), std::move(read.ports), hazards.need_true_inputs()}, state,
              layout) {}

GraphicsPipeline::GraphicsPipeline(const Device& device, const VkGraphicsPipelineCreateInfo& info)
    : state_(info),
      vertex_(source_of(device, info, VK_SHADER_STAGE_VERTEX_BIT)),
      fragment_(source_of(device, info, VK_SHADER_STAGE_FRAGMENT_BIT)),
      layout_(vertex_.ports(), fragment_.ports()) {}

void GraphicsPipeline::bind(Execution& run) {
  Drawing& drawing = drawing_of(run);
  DrawState next = state_.fixed;
  DrawState& current = drawing.change_state();
  for (const VkDynamicState part : state_.dynamic) next.take(part, current);
  current = std::move(next);
  drawing.pipeline = this;
}

const GraphicsPipeline::VertexStage& GraphicsPipeline::vertex_stage(
    const render::VertexState& state, const Bindings& bindings) {
  return vertex_.get(state, bindings, layout_);
}

const GraphicsPipeline::FragmentStage& GraphicsPipeline::fragment_stage(
    const render::FragmentState& state, const Bindings& bindings) {
  return fragment_.get(state, bindings, layout_);
}

VkResult api::create_graphics_pipelines(VkDevice device, VkPipelineCache, std::uint32_t count,
                                        const VkGraphicsPipelineCreateInfo* infos,
                                        const VkAllocationCallbacks*, VkPipeline* pipelines) {
  return create_pipelines("vkCreateGraphicsPipelines", std::span(infos, count), pipelines,
                          [&](const VkGraphicsPipelineCreateInfo& info) {
                            return std::make_unique<GraphicsPipeline>(from(device), info);
                          });
}

}  // namespace wavekiln::driver
