// A physical device: what it offers, and what of that we use.
#pragma once

#include <wavekiln/device_info.h>

#include <optional>
#include <utility>

#include "backends/vulkan/instance.h"
#include "backends/vulkan/tiles.h"
#include "spirv/writer/target.h"

namespace wavekiln::vulkan {

/// Every feature structure that we read or enable.
struct Features {
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceSubgroupSizeControlFeatures size_control{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomic_float{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceWorkgroupMemoryExplicitLayoutFeaturesKHR shared_layout{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_FEATURES_KHR};
  VkPhysicalDeviceShaderMaximalReconvergenceFeaturesKHR reconvergence{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_MAXIMAL_RECONVERGENCE_FEATURES_KHR};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV matrices2{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV};
  VkPhysicalDeviceShaderBfloat16FeaturesKHR bf16{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_BFLOAT16_FEATURES_KHR};
};

struct QueueFamily {
  std::uint32_t index = 0;
  std::uint32_t queues = 1;
};

struct Adapter {
  VkPhysicalDevice handle = VK_NULL_HANDLE;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  QueueFamily compute_family;
  std::optional<QueueFamily> copy_family;  ///< Of engines that copy while the others compute.
  std::uint32_t timestamp_bits = 0;        ///< 0 if the queue has no clock.
  /// Whether pipelines must ask for `target.subgroup_size`, because the device has others too.
  bool pins_subgroup_size = false;

  // What to enable.
  std::vector<const char*> extensions;
  Features features;

  DeviceInfo info;
  spirv::Target target;
  TileUnits tile_units;
};

/// The devices of Vulkan 1.2 or later that can compute. Throws `unavailable` rather than give none.
std::vector<Adapter> find_adapters(const Instance& instance);

/// Puts a structure second in the chain that `head` starts, if the device knows it.
void link(auto& head, auto& added, bool known = true) {
  if (known) added.pNext = std::exchange(head.pNext, &added);
}

/// Links those of the structures that `adapter` knows, and gives the first.
VkPhysicalDeviceFeatures2* link_features(Features& features, const Adapter& adapter);

}  // namespace wavekiln::vulkan
