// One function for each of the create info's structures.
#include "driver/graphics/pipeline_state.h"

#include "driver/call.h"
#include "driver/graphics/render_pass.h"

namespace wavekiln::driver {
namespace {

std::shared_ptr<const VertexInput> input_of(const VkPipelineVertexInputStateCreateInfo& info) {
  const auto* const divisors = find_in<VkPipelineVertexInputDivisorStateCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO);
  std::vector<VkVertexInputBindingDescription2EXT> bindings;
  for (const auto& [binding, stride, rate] :
       std::span(info.pVertexBindingDescriptions, info.vertexBindingDescriptionCount)) {
    bindings.push_back({{}, nullptr, binding, stride, rate, 1});
    for (std::uint32_t i = 0; divisors != nullptr && i < divisors->vertexBindingDivisorCount; ++i) {
      const VkVertexInputBindingDivisorDescription& given = divisors->pVertexBindingDivisors[i];
      if (given.binding == binding) bindings.back().divisor = given.divisor;
    }
  }
  std::vector<VkVertexInputAttributeDescription2EXT> attributes;
  for (const auto& [location, binding, format, offset] :
       std::span(info.pVertexAttributeDescriptions, info.vertexAttributeDescriptionCount)) {
    attributes.push_back({{}, nullptr, location, binding, format, offset});
  }
  return std::make_shared<VertexInput>(bindings, attributes);
}

void read(const VkPipelineRasterizationStateCreateInfo& info, DrawState& state) {
  render::PrimitiveState& primitives = state.primitives;
  state.discards = info.rasterizerDiscardEnable == VK_TRUE;
  state.clamps_depth = info.depthClampEnable == VK_TRUE;
  state.biases_depth = info.depthBiasEnable == VK_TRUE;
  state.set_depth_bias(info.depthBiasConstantFactor, info.depthBiasClamp,
                       info.depthBiasSlopeFactor);
  state.set_cull_mode(info.cullMode);
  primitives.polygon_mode = static_cast<render::PolygonMode>(info.polygonMode);
  primitives.front_is_clockwise = info.frontFace == VK_FRONT_FACE_CLOCKWISE;
  primitives.line_width = info.lineWidth;
  const auto* const clip = find_in<VkPipelineRasterizationDepthClipStateCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT);
  primitives.clips_depth = clip != nullptr ? clip->depthClipEnable == VK_TRUE : !state.clamps_depth;
  const auto* const provoking = find_in<VkPipelineRasterizationProvokingVertexStateCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT);
  primitives.last_provokes = provoking != nullptr && provoking->provokingVertexMode ==
                                                         VK_PROVOKING_VERTEX_MODE_LAST_VERTEX_EXT;
  const auto* const lines = find_in<VkPipelineRasterizationLineStateCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_LINE_STATE_CREATE_INFO);
  primitives.bresenham_lines =
      lines != nullptr && lines->lineRasterizationMode == VK_LINE_RASTERIZATION_MODE_BRESENHAM;
}

void read(const VkPipelineMultisampleStateCreateInfo& info, DrawState& state) {
  if (info.rasterizationSamples != VK_SAMPLE_COUNT_1_BIT &&
      info.rasterizationSamples != VK_SAMPLE_COUNT_4_BIT) {
    refuse(VK_ERROR_FEATURE_NOT_PRESENT, "a pixel has 1 or 4 samples, not {}",
           static_cast<int>(info.rasterizationSamples));
  }
  state.fragments.samples = static_cast<std::uint8_t>(info.rasterizationSamples);
  state.fragments.alpha_to_coverage = info.alphaToCoverageEnable == VK_TRUE;
  state.fragments.alpha_to_one = info.alphaToOneEnable == VK_TRUE;
  state.share_of_samples = info.sampleShadingEnable == VK_TRUE ? info.minSampleShading : 0;
  if (info.pSampleMask != nullptr) state.constants.sample_mask = *info.pSampleMask;
}

void read(const VkPipelineDepthStencilStateCreateInfo& info, DrawState& state) {
  state.tests_depth = info.depthTestEnable == VK_TRUE;
  state.tests_stencil = info.stencilTestEnable == VK_TRUE;
  state.fragments.writes_depth = info.depthWriteEnable == VK_TRUE;
  state.fragments.tests_depth_bounds = info.depthBoundsTestEnable == VK_TRUE;
  state.fragments.depth_comparison = static_cast<raster::Comparison>(info.depthCompareOp);
  state.set_depth_bounds(info.minDepthBounds, info.maxDepthBounds);
  for (std::size_t i = 0; i < 2; ++i) {
    const VkStencilOpState& face = i == 0 ? info.front : info.back;
    state.fragments.stencil[i] =
        stencil_state_of(face.failOp, face.passOp, face.depthFailOp, face.compareOp);
    state.constants.stencil_compare_mask[i] = face.compareMask;
    state.constants.stencil_write_mask[i] = face.writeMask;
    state.constants.stencil_reference[i] = face.reference;
  }
}

render::BlendEquation equation_of(VkBlendFactor source, VkBlendFactor target, VkBlendOp op) {
  if (op > VK_BLEND_OP_MAX || std::max(source, target) > VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA)
    refuse(VK_ERROR_FEATURE_NOT_PRESENT,
           "only the core's blend operations and factors are supported");
  return {static_cast<render::BlendFactor>(source), static_cast<render::BlendFactor>(target),
          static_cast<render::BlendOp>(op)};
}

void read(const VkPipelineColorBlendStateCreateInfo& info, DrawState& state) {
  state.uses_logic_op = info.logicOpEnable == VK_TRUE;
  state.logic_op = static_cast<std::uint8_t>(info.logicOp);
  state.set_blend_constants(info.blendConstants);
  for (std::uint32_t i = 0; i < std::min(info.attachmentCount, render::most_colors); ++i) {
    const VkPipelineColorBlendAttachmentState& given = info.pAttachments[i];
    render::ColorState& color = state.fragments.colors[i];
    color.write_mask = static_cast<std::uint8_t>(given.colorWriteMask);
    if (given.blendEnable == VK_FALSE) continue;
    color.color =
        equation_of(given.srcColorBlendFactor, given.dstColorBlendFactor, given.colorBlendOp);
    color.alpha =
        equation_of(given.srcAlphaBlendFactor, given.dstAlphaBlendFactor, given.alphaBlendOp);
  }
}

struct AttachmentKinds {
  bool color = false;
  bool depth_or_stencil = false;
};

AttachmentKinds attachments_of(const VkGraphicsPipelineCreateInfo& info) {
  if (info.renderPass != VK_NULL_HANDLE) {
    const RenderPass::Subpass& subpass = from(info.renderPass).subpasses.at(info.subpass);
    const auto is_used = [](const RenderPass::Target& one) {
      return one.attachment != VK_ATTACHMENT_UNUSED;
    };
    return {std::ranges::any_of(subpass.colors, is_used),
            is_used(subpass.depth) || is_used(subpass.stencil)};
  }
  const auto* const formats = find_in<VkPipelineRenderingCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO);
  if (formats == nullptr) return {};
  const std::span colors(formats->pColorAttachmentFormats, formats->colorAttachmentCount);
  return {std::ranges::any_of(colors, [](VkFormat one) { return one != VK_FORMAT_UNDEFINED; }),
          formats->depthAttachmentFormat != VK_FORMAT_UNDEFINED ||
              formats->stencilAttachmentFormat != VK_FORMAT_UNDEFINED};
}

}  // namespace

PipelineState::PipelineState(const VkGraphicsPipelineCreateInfo& info) {
  if (const auto* const given = info.pDynamicState)
    dynamic = copy_of(given->pDynamicStates, given->dynamicStateCount);
  for (const VkDynamicState part : dynamic) fixed.take(part, {});  // Refuses an unknown one.
  const auto is_fixed = [&](auto... parts) {
    return ((std::ranges::count(dynamic, parts) == 0) && ...);
  };

  if (is_fixed(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT))
    fixed.set_vertex_input(input_of(*info.pVertexInputState));
  fixed.set_topology(info.pInputAssemblyState->topology);
  fixed.primitives.restarts = info.pInputAssemblyState->primitiveRestartEnable == VK_TRUE;
  read(*info.pRasterizationState, fixed);
  if (fixed.discards && is_fixed(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE)) return;

  const VkPipelineViewportStateCreateInfo& view = *info.pViewportState;
  if (is_fixed(VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT))
    fixed.set_viewport(view.pViewports[0]);
  if (is_fixed(VK_DYNAMIC_STATE_SCISSOR, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT))
    fixed.primitives.scissor = rect_of(view.pScissors[0]);
  const auto* const range = find_in<VkPipelineViewportDepthClipControlCreateInfoEXT>(
      view.pNext, VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT);
  fixed.primitives.depth_from_minus_one = range != nullptr && range->negativeOneToOne == VK_TRUE;
  if (info.pMultisampleState != nullptr) read(*info.pMultisampleState, fixed);
  const AttachmentKinds has = attachments_of(info);
  if (has.depth_or_stencil && info.pDepthStencilState != nullptr)
    read(*info.pDepthStencilState, fixed);
  if (has.color && info.pColorBlendState != nullptr) read(*info.pColorBlendState, fixed);
}

}  // namespace wavekiln::driver
