// The features and extensions on offer, and the check of those that an application asks for.
#include <cstring>

#include "driver/call.h"
#include "driver/capabilities.h"
#include "driver/members.h"
#include "driver/object.h"

namespace wavekiln::driver {
namespace {

#include <driver/extensions.inc>

using Feature = MemberName<core_features, chained_features>;

constexpr Feature offered_features[] = {
    // Memory and descriptors.
    "robustBufferAccess",
    "bufferDeviceAddress",
    "variablePointers",
    "variablePointersStorageBuffer",
    "scalarBlockLayout",
    "uniformBufferStandardLayout",
    "inlineUniformBlock",
    "nullDescriptor",
    "runtimeDescriptorArray",
    "descriptorIndexing",
    "descriptorBindingPartiallyBound",
    "descriptorBindingVariableDescriptorCount",
    "descriptorBindingUpdateUnusedWhilePending",
    "descriptorBindingSampledImageUpdateAfterBind",
    "descriptorBindingStorageBufferUpdateAfterBind",
    "descriptorBindingStorageImageUpdateAfterBind",
    "descriptorBindingStorageTexelBufferUpdateAfterBind",
    "descriptorBindingUniformBufferUpdateAfterBind",
    "descriptorBindingUniformTexelBufferUpdateAfterBind",
    "shaderStorageBufferArrayDynamicIndexing",
    "shaderStorageBufferArrayNonUniformIndexing",
    "shaderUniformBufferArrayDynamicIndexing",
    "shaderUniformBufferArrayNonUniformIndexing",
    "shaderExpectAssume",
    "shaderZeroInitializeWorkgroupMemory",
    "workgroupMemoryExplicitLayout",
    "workgroupMemoryExplicitLayout8BitAccess",
    "workgroupMemoryExplicitLayout16BitAccess",
    "workgroupMemoryExplicitLayoutScalarBlockLayout",
    "vulkanMemoryModel",
    "vulkanMemoryModelAvailabilityVisibilityChains",
    "vulkanMemoryModelDeviceScope",
    // Images.
    "borderColorSwizzle",
    "borderColorSwizzleFromImage",
    "customBorderColors",
    "customBorderColorWithoutFormat",
    "formatA4B4G4R4",
    "formatA4R4G4B4",
    "imageCubeArray",
    "nonSeamlessCubeMap",
    "robustImageAccess",
    "robustImageAccess2",
    "samplerAnisotropy",
    "samplerFilterMinmax",
    "samplerMirrorClampToEdge",
    "samplerYcbcrConversion",
    "shaderImageFloat32AtomicAdd",
    "shaderImageFloat32Atomics",
    "shaderImageGatherExtended",
    "shaderResourceMinLod",
    "shaderSampledImageArrayDynamicIndexing",
    "shaderSampledImageArrayNonUniformIndexing",
    "shaderStorageImageArrayDynamicIndexing",
    "shaderStorageImageArrayNonUniformIndexing",
    "shaderStorageImageExtendedFormats",
    "shaderStorageImageMultisample",
    "shaderStorageImageReadWithoutFormat",
    "shaderStorageImageWriteWithoutFormat",
    "shaderStorageTexelBufferArrayDynamicIndexing",
    "shaderStorageTexelBufferArrayNonUniformIndexing",
    "shaderUniformTexelBufferArrayDynamicIndexing",
    "shaderUniformTexelBufferArrayNonUniformIndexing",
    "textureCompressionBC",
    "ycbcr2plane444Formats",
    // Types.
    "shaderFloat16",
    "shaderFloat64",
    "shaderInt8",
    "shaderInt16",
    "shaderInt64",
    "shaderIntegerDotProduct",
    "storageBuffer8BitAccess",
    "storageBuffer16BitAccess",
    "storagePushConstant8",
    "storagePushConstant16",
    "uniformAndStorageBuffer8BitAccess",
    "uniformAndStorageBuffer16BitAccess",
    // Atomics.
    "shaderBufferFloat32AtomicAdd",
    "shaderBufferFloat32Atomics",
    "shaderBufferFloat64AtomicAdd",
    "shaderBufferFloat64Atomics",
    "shaderBufferInt64Atomics",
    "shaderSharedFloat32AtomicAdd",
    "shaderSharedFloat32Atomics",
    "shaderSharedFloat64AtomicAdd",
    "shaderSharedFloat64Atomics",
    "shaderSharedInt64Atomics",
    // Subgroups.
    "computeFullSubgroups",
    "cooperativeMatrix",
    "shaderSubgroupExtendedTypes",
    "shaderSubgroupUniformControlFlow",
    "subgroupBroadcastDynamicId",
    "subgroupSizeControl",
    // Vertices and primitives.
    "depthClamp",
    "depthClipControl",
    "depthClipEnable",
    "drawIndirectCount",
    "drawIndirectFirstInstance",
    "fullDrawIndexUint32",
    "indexTypeUint8",
    "multiDrawIndirect",
    "multiview",
    "primitiveTopologyListRestart",
    "provokingVertexLast",
    "shaderClipDistance",
    "shaderCullDistance",
    "shaderDrawParameters",
    "shaderOutputLayer",
    "vertexAttributeInstanceRateDivisor",
    "vertexAttributeInstanceRateZeroDivisor",
    "vertexPipelineStoresAndAtomics",
    // Rasterization and fragments.
    "alphaToOne",
    "attachmentFeedbackLoopLayout",
    "bresenhamLines",
    "depthBiasClamp",
    "depthBounds",
    "dualSrcBlend",
    "fillModeNonSolid",
    "fragmentStoresAndAtomics",
    "independentBlend",
    "largePoints",
    "logicOp",
    "occlusionQueryPrecise",
    "rectangularLines",
    "sampleRateShading",
    "shaderDemoteToHelperInvocation",
    "shaderTerminateInvocation",
    "variableMultisampleRate",
    "wideLines",
    // The API.
    "dynamicRendering",
    "extendedDynamicState",
    "extendedDynamicState2",
    "extendedDynamicState2LogicOp",
    "imagelessFramebuffer",
    "inheritedQueries",
    "separateDepthStencilLayouts",
    "vertexInputDynamicState",
    "hostQueryReset",
    "maintenance4",
    "pipelineCreationCacheControl",
    "pipelineStatisticsQuery",
    "privateData",
    "synchronization2",
    "timelineSemaphore",
};

bool offers(std::string_view feature) {
  return std::ranges::count(offered_features, feature, &Feature::text) != 0;
}

void fill_in(const Member& member, std::byte* place) {
  const VkBool32 value = offers(member.name) ? VK_TRUE : VK_FALSE;
  std::memcpy(place, &value, sizeof value);
}

}  // namespace

std::span<const VkExtensionProperties> instance_extensions() { return offered_by_instance; }
std::span<const VkExtensionProperties> device_extensions() { return offered_by_device; }

Names enabled_extensions(std::span<const char* const> names,
                         std::span<const VkExtensionProperties> offered) {
  for (const std::string_view name : names) {
    if (std::ranges::none_of(offered, [&](const auto& one) { return one.extensionName == name; }))
      refuse(VK_ERROR_EXTENSION_NOT_PRESENT, "this driver does not have {}", name);
  }
  return {names.begin(), names.end()};
}

Names enabled_features(const VkDeviceCreateInfo& info) {
  Names enabled;
  const auto note = [&](const Member& member, const std::byte* place) {
    VkBool32 value = VK_FALSE;
    std::memcpy(&value, place, sizeof value);
    if (value == VK_FALSE) return;
    if (!offers(member.name))
      refuse(VK_ERROR_FEATURE_NOT_PRESENT, "this driver does not have the feature {}", member.name);
    enabled.emplace(member.name);
  };
  const auto* chained =
      find_in<VkPhysicalDeviceFeatures2>(info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2);
  if (const auto* core = chained != nullptr ? &chained->features : info.pEnabledFeatures) {
    for (const Member& member : core_features)
      note(member, reinterpret_cast<const std::byte*>(core) + member.offset);
  }
  for_each_member(info.pNext, chained_features, note);
  // A null buffer is one of no bytes, whose every access is out of bounds.
  if (enabled.contains("nullDescriptor")) enabled.emplace("robustBufferAccess");
  return enabled;
}

void api::get_physical_device_features(VkPhysicalDevice, VkPhysicalDeviceFeatures* features) {
  for (const Member& member : core_features)
    fill_in(member, reinterpret_cast<std::byte*>(features) + member.offset);
}

void api::get_physical_device_features2(VkPhysicalDevice device,
                                        VkPhysicalDeviceFeatures2* features) {
  get_physical_device_features(device, &features->features);
  for_each_member(features->pNext, chained_features, fill_in);
}

}  // namespace wavekiln::driver
