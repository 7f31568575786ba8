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

TEST_F(Capabilities, AStipplePatternMayBeSetWithoutItsFeatures) {
  const auto stipple = reinterpret_cast<PFN_vkCmdSetLineStipple>(
      vkGetDeviceProcAddr(device, "vkCmdSetLineStippleEXT"));
  VkCommandBuffer commands = begin();
  stipple(commands, 1, 0xF0F0);
  EXPECT_EQ(vkEndCommandBuffer(commands), VK_SUCCESS);
}

}  // namespace
}  // namespace wavekiln::test
