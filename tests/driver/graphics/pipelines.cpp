// From a `State` to Vulkan's pipelines and to its commands for dynamic state.
#include <algorithm>

#include "driver/graphics/fixture.h"

namespace wavekiln::test {
namespace {

std::uint32_t count_of(const auto& list) { return static_cast<std::uint32_t>(list.size()); }

VkVertexInputRate rate_of(const Stream& stream) {
  return stream.divisor ? VK_VERTEX_INPUT_RATE_INSTANCE : VK_VERTEX_INPUT_RATE_VERTEX;
}

struct VertexInput {
  explicit VertexInput(const State& state) {
    for (const Stream& stream : state.streams) {
      if (stream.divisor.value_or(1) != 1)
        divisors.push_back({count_of(bindings), *stream.divisor});
      bindings.push_back({count_of(bindings), stream.stride, rate_of(stream)});
    }
    for (const auto& [offset, binding, format] : state.attributes)
      attributes.push_back({count_of(attributes), binding, format, offset});
    divided = {VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO, nullptr,
               count_of(divisors), divisors.data()};
    info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO,
            .pNext = divisors.empty() ? nullptr : &divided,
            .vertexBindingDescriptionCount = count_of(bindings),
            .pVertexBindingDescriptions = bindings.data(),
            .vertexAttributeDescriptionCount = count_of(attributes),
            .pVertexAttributeDescriptions = attributes.data()};
  }

  std::vector<VkVertexInputBindingDescription> bindings;
  std::vector<VkVertexInputBindingDivisorDescription> divisors;
  std::vector<VkVertexInputAttributeDescription> attributes;
  VkPipelineVertexInputDivisorStateCreateInfo divided{};
  VkPipelineVertexInputStateCreateInfo info{};
};

struct Rasterization {
  explicit Rasterization(const State& state) {
    lines.lineRasterizationMode = state.line_mode;
    if (state.last_provokes)
      provoking.provokingVertexMode = VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
    if (state.clips_depth) {
      clip.depthClipEnable = *state.clips_depth;
      lines.pNext = &clip;
    }
    info = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO,
            .pNext = &provoking,
            .depthClampEnable = state.clamps_depth,
            .rasterizerDiscardEnable = state.discards,
            .polygonMode = state.polygon_mode,
            .cullMode = state.culled,
            .frontFace = state.front_face,
            .depthBiasEnable = state.biases_depth,
            .depthBiasConstantFactor = state.bias.constant,
            .depthBiasClamp = state.bias.clamp,
            .depthBiasSlopeFactor = state.bias.slope,
            .lineWidth = state.line_width};
  }

  VkPipelineRasterizationDepthClipStateCreateInfoEXT clip{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT};
  VkPipelineRasterizationLineStateCreateInfo lines{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO};
  VkPipelineRasterizationProvokingVertexStateCreateInfoEXT provoking{
      VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT, &lines};
  VkPipelineRasterizationStateCreateInfo info{};
};

VkPipelineDepthStencilStateCreateInfo tests_of(const State& state) {
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
          .depthTestEnable = state.tests_depth,
          .depthWriteEnable = state.writes_depth,
          .depthCompareOp = state.depth_comparison,
          .depthBoundsTestEnable = state.tests_bounds,
          .stencilTestEnable = state.tests_stencil,
          .front = state.front,
          .back = state.back,
          .minDepthBounds = state.bounds[0],
          .maxDepthBounds = state.bounds[1]};
}

VkPipelineRenderingCreateInfo rendering_of(const Attachments& format) {
  const VkFormat other = format.depth_stencil;
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
          .viewMask = format.views,
          .colorAttachmentCount = count_of(format.colors),
          .pColorAttachmentFormats = format.colors.data(),
          .depthAttachmentFormat = depth_of(other).bits != 0 ? other : VK_FORMAT_UNDEFINED,
          .stencilAttachmentFormat = has_stencil(other) ? other : VK_FORMAT_UNDEFINED};
}

void set_face(VkCommandBuffer commands, VkDynamicState part, VkStencilFaceFlags face,
              const VkStencilOpState& ops) {
  switch (part) {
    case VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK:
      return vkCmdSetStencilCompareMask(commands, face, ops.compareMask);
    case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK:
      return vkCmdSetStencilWriteMask(commands, face, ops.writeMask);
    case VK_DYNAMIC_STATE_STENCIL_REFERENCE:
      return vkCmdSetStencilReference(commands, face, ops.reference);
    case VK_DYNAMIC_STATE_STENCIL_OP:
      return vkCmdSetStencilOp(commands, face, ops.failOp, ops.passOp, ops.depthFailOp,
                               ops.compareOp);
    default: throw std::runtime_error("no command sets VkDynamicState " + std::to_string(part));
  }
}

void set_core_state(VkCommandBuffer commands, const State& state, VkDynamicState part) {
  switch (part) {
    case VK_DYNAMIC_STATE_VIEWPORT: return vkCmdSetViewport(commands, 0, 1, &state.viewport);
    case VK_DYNAMIC_STATE_SCISSOR: return vkCmdSetScissor(commands, 0, 1, &state.scissor);
    case VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT:
      return vkCmdSetViewportWithCount(commands, 1, &state.viewport);
    case VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT:
      return vkCmdSetScissorWithCount(commands, 1, &state.scissor);
    case VK_DYNAMIC_STATE_LINE_WIDTH: return vkCmdSetLineWidth(commands, state.line_width);
    case VK_DYNAMIC_STATE_CULL_MODE: return vkCmdSetCullMode(commands, state.culled);
    case VK_DYNAMIC_STATE_FRONT_FACE: return vkCmdSetFrontFace(commands, state.front_face);
    case VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY:
      return vkCmdSetPrimitiveTopology(commands, state.topology);
    case VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE:
      return vkCmdSetPrimitiveRestartEnable(commands, state.restarts);
    case VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE:
      return vkCmdSetRasterizerDiscardEnable(commands, state.discards);
    case VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE:
      return vkCmdSetDepthBiasEnable(commands, state.biases_depth);
    case VK_DYNAMIC_STATE_DEPTH_BIAS:
      return vkCmdSetDepthBias(commands, state.bias.constant, state.bias.clamp, state.bias.slope);
    case VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE:
      return vkCmdSetDepthTestEnable(commands, state.tests_depth);
    case VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE:
      return vkCmdSetDepthWriteEnable(commands, state.writes_depth);
    case VK_DYNAMIC_STATE_DEPTH_COMPARE_OP:
      return vkCmdSetDepthCompareOp(commands, state.depth_comparison);
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE:
      return vkCmdSetDepthBoundsTestEnable(commands, state.tests_bounds);
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS:
      return vkCmdSetDepthBounds(commands, state.bounds[0], state.bounds[1]);
    case VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE:
      return vkCmdSetStencilTestEnable(commands, state.tests_stencil);
    case VK_DYNAMIC_STATE_BLEND_CONSTANTS:
      return vkCmdSetBlendConstants(commands, state.blend_constants.data());
    default:
      set_face(commands, part, VK_STENCIL_FACE_FRONT_BIT, state.front);
      set_face(commands, part, VK_STENCIL_FACE_BACK_BIT, state.back);
  }
}

}  // namespace

VkPipelineShaderStageCreateInfo Graphics::stage(const std::string& file,
                                                VkShaderStageFlagBits kind) {
  VkPipelineShaderStageCreateInfo info = pipeline_info(spirv("graphics/" + file), {}).stage;
  info.stage = kind;
  return info;
}

VkPipeline Graphics::pipeline(const State& state, const Frame& into) {
  std::vector stages{stage(state.vertex + ".vert", VK_SHADER_STAGE_VERTEX_BIT)};
  if (!state.fragment.empty())
    stages.push_back(stage(state.fragment + ".frag", VK_SHADER_STAGE_FRAGMENT_BIT));
  const VertexInput input(state);
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO, nullptr, 0, state.topology,
      state.restarts};
  const VkPipelineViewportDepthClipControlCreateInfoEXT range{
      VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT, nullptr,
      state.depth_from_minus_one};
  const auto one_unless = [&](VkDynamicState part) {
    return std::ranges::count(state.dynamic, part) == 0 ? 1U : 0U;
  };
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO,
      .pNext = &range,
      .viewportCount = one_unless(VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT),
      .pViewports = &state.viewport,
      .scissorCount = one_unless(VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT),
      .pScissors = &state.scissor};
  const Rasterization rasterization(state);
  const VkPipelineMultisampleStateCreateInfo samples{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
      .rasterizationSamples = into.format.samples,
      .sampleShadingEnable = state.shades_samples,
      .minSampleShading = 1,
      .pSampleMask = &state.sample_mask,
      .alphaToCoverageEnable = state.alpha_to_coverage,
      .alphaToOneEnable = state.alpha_to_one};
  const VkPipelineDepthStencilStateCreateInfo tests = tests_of(state);
  std::vector<VkPipelineColorBlendAttachmentState> blends;
  while (blends.size() < into.format.colors.size()) blends.push_back(state.blend_of(blends.size()));
  VkPipelineColorBlendStateCreateInfo blending{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
      .logicOpEnable = state.logic_op.has_value(),
      .logicOp = state.logic_op.value_or(VK_LOGIC_OP_CLEAR),
      .attachmentCount = count_of(blends),
      .pAttachments = blends.data()};
  std::ranges::copy(state.blend_constants, blending.blendConstants);
  const VkPipelineDynamicStateCreateInfo dynamic{
      VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, count_of(state.dynamic),
      state.dynamic.data()};
  const VkPipelineRenderingCreateInfo rendering = rendering_of(into.format);
  const VkGraphicsPipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
      .pNext = into.pass == VK_NULL_HANDLE ? &rendering : nullptr,
      .flags = into.layout == general
                   ? VkFlags{}
                   : VkFlags{VK_PIPELINE_CREATE_COLOR_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT},
      .stageCount = count_of(stages),
      .pStages = stages.data(),
      .pVertexInputState = &input.info,
      .pInputAssemblyState = &assembly,
      .pViewportState = &viewport,
      .pRasterizationState = &rasterization.info,
      .pMultisampleState = &samples,
      .pDepthStencilState = &tests,
      .pColorBlendState = &blending,
      .pDynamicState = &dynamic,
      .layout = shared_layout,
      .renderPass = into.pass,
      .subpass = into.subpass};
  VkPipeline made = VK_NULL_HANDLE;
  check(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &made));
  cleanups.emplace_back([=, this] { vkDestroyPipeline(device, made, nullptr); });
  return made;
}

void Graphics::set_vertex_input(VkCommandBuffer commands, const State& state) {
  std::vector<VkVertexInputBindingDescription2EXT> bindings;
  for (const Stream& stream : state.streams) {
    bindings.push_back({VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, nullptr,
                        count_of(bindings), stream.stride, rate_of(stream),
                        stream.divisor.value_or(1)});
  }
  std::vector<VkVertexInputAttributeDescription2EXT> attributes;
  for (const auto& [offset, binding, format] : state.attributes) {
    attributes.push_back({VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT, nullptr,
                          count_of(attributes), binding, format, offset});
  }
  extension<PFN_vkCmdSetVertexInputEXT>("vkCmdSetVertexInputEXT")(
      commands, count_of(bindings), bindings.data(), count_of(attributes), attributes.data());
}

void Graphics::set_state(VkCommandBuffer commands, const State& state,
                         const std::vector<VkDynamicState>& parts) {
  for (const VkDynamicState part : parts) {
    if (part == VK_DYNAMIC_STATE_VERTEX_INPUT_EXT) {
      set_vertex_input(commands, state);
    } else if (part == VK_DYNAMIC_STATE_LOGIC_OP_EXT) {
      extension<PFN_vkCmdSetLogicOpEXT>("vkCmdSetLogicOpEXT")(commands, state.logic_op.value());
    } else if (part != VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE) {  // Comes with the buffers.
      set_core_state(commands, state, part);
    }
  }
}

void Graphics::use(VkCommandBuffer commands, const State& state, const Frame& into) {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, pipeline(state, into));
  set_state(commands, state, state.dynamic);
}

}  // namespace wavekiln::test
