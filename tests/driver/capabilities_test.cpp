// What the driver says of itself holds together, and what it offers can be called.
#include "driver/harness.h"

namespace wavekiln::test {
namespace {

class Capabilities : public Driver {
  void SetUp() override {
    device_extensions.push_back(VK_EXT_LINE_RASTERIZATION_EXTENSION_NAME);
    open();
  }
};

TEST_F(Capabilities, LimitsWithUpdatesAfterBindingAreNoLowerThanThoseWithout) {
  VkPhysicalDeviceVulkan12Properties late{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &late};
  vkGetPhysicalDeviceProperties2(physical, &all);
  const VkPhysicalDeviceLimits& limits = all.properties.limits;
#define EXPECT_NO_LOWER(scope, kind) \
  EXPECT_GE(late.scope##UpdateAfterBind##kind, limits.scope##kind)
#define EXPECT_NEITHER_LOWER(kind)              \
  EXPECT_NO_LOWER(maxPerStageDescriptor, kind); \
  EXPECT_NO_LOWER(maxDescriptorSet, kind)
  EXPECT_NEITHER_LOWER(Samplers);
  EXPECT_NEITHER_LOWER(UniformBuffers);
  EXPECT_NEITHER_LOWER(StorageBuffers);
  EXPECT_NEITHER_LOWER(SampledImages);
  EXPECT_NEITHER_LOWER(StorageImages);
  EXPECT_NEITHER_LOWER(InputAttachments);
  EXPECT_NO_LOWER(maxDescriptorSet, UniformBuffersDynamic);
  EXPECT_NO_LOWER(maxDescriptorSet, StorageBuffersDynamic);
  EXPECT_NO_LOWER(maxPerStage, Resources);
}

TEST_F(Capabilities, AVariableCountHasTheSameLimitWhateverCountIsAskedWith) {
  const auto limit = [&](VkDescriptorType type, std::uint32_t count) {
    const VkDescriptorSetLayoutBinding binding{0, type, count, VK_SHADER_STAGE_COMPUTE_BIT};
    const VkDescriptorBindingFlags varies = VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
    const VkDescriptorSetLayoutBindingFlagsCreateInfo flags{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 1, &varies};
    const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                               &flags, 0, 1, &binding};
    VkDescriptorSetVariableDescriptorCountLayoutSupport variable{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT};
    VkDescriptorSetLayoutSupport support{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_SUPPORT,
                                         &variable};
    vkGetDescriptorSetLayoutSupport(device, &info, &support);
    return variable.maxVariableDescriptorCount;
  };
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan13Properties v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_PROPERTIES,
                                         &v11};
  VkPhysicalDeviceProperties2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &v13};
  vkGetPhysicalDeviceProperties2(physical, &all);
  for (const std::uint32_t count : {0, 8}) {
    EXPECT_EQ(limit(VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, count), v11.maxPerSetDescriptors);
    EXPECT_EQ(limit(VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, count), v13.maxInlineUniformBlockSize);
  }
}

TEST_F(Capabilities, AStipplePatternMayBeSetWithoutItsFeatures) {
  const auto stipple = reinterpret_cast<PFN_vkCmdSetLineStipple>(
      vkGetDeviceProcAddr(device, "vkCmdSetLineStippleEXT"));
  VkCommandBuffer commands = begin();
  stipple(commands, 1, 0xF0F0);
  EXPECT_EQ(vkEndCommandBuffer(commands), VK_SUCCESS);
}

}  // namespace
}  // namespace wavekiln::test
