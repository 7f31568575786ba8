// What Vulkan says a pipeline ignores may hold anything.
#include "driver/graphics/fixture.h"

namespace wavekiln::test {
namespace {

/// Runs without the validation layer, which need not be as careful.
using UnvalidatedGraphics = Graphics;

TEST_F(UnvalidatedGraphics, APipelineFollowsNoPointerThatIsIgnored) {
  const auto stray = []<class T>(const T*& pointer) { pointer = reinterpret_cast<const T*>(64); };
  VkPipelineShaderStageCreateInfo vertex = pipeline_info(spirv("graphics/plain.vert"), {}).stage;
  vertex.stage = VK_SHADER_STAGE_VERTEX_BIT;
  const VkPipelineInputAssemblyStateCreateInfo assembly{
      VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO};
  VkPipelineViewportStateCreateInfo viewport{VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO};
  const VkPipelineRasterizationStateCreateInfo rasterization{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1};
  const VkPipelineMultisampleStateCreateInfo samples{
      VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO, nullptr, 0, VK_SAMPLE_COUNT_1_BIT};
  const std::array parts{VK_DYNAMIC_STATE_VERTEX_INPUT_EXT, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT,
                         VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT, VK_DYNAMIC_STATE_LINE_STIPPLE};
  const VkPipelineDynamicStateCreateInfo dynamic{
      VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, parts.size(), parts.data()};
  const VkFormat unused = VK_FORMAT_UNDEFINED;
  const VkPipelineRenderingCreateInfo rendering{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                nullptr, 0, 1, &unused};
  VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                    .pNext = &rendering,
                                    .stageCount = 1,
                                    .pStages = &vertex,
                                    .pInputAssemblyState = &assembly,
                                    .pViewportState = &viewport,
                                    .pRasterizationState = &rasterization,
                                    .pMultisampleState = &samples,
                                    .pDynamicState = &dynamic,
                                    .layout = shared_layout};
  stray(viewport.pViewports);
  stray(viewport.pScissors);
  stray(info.pVertexInputState);
  stray(info.pTessellationState);
  stray(info.pDepthStencilState);
  stray(info.pColorBlendState);

  VkPipeline made = VK_NULL_HANDLE;
  EXPECT_EQ(vkCreateGraphicsPipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &made),
            VK_SUCCESS);
  vkDestroyPipeline(device, made, nullptr);
}

}  // namespace
}  // namespace wavekiln::test
