// The device's name, limits and other properties.
#include <cstring>
#include <map>

#include "driver/call.h"
#include "driver/capabilities.h"
#include "driver/members.h"
#include "driver/object.h"
#include "driver/subgroups.h"
#include "native/code.h"
#include "render/programs.h"
#include "render/targets.h"
#include "support/binary_identity.h"
#include "support/host.h"

namespace wavekiln::driver {
namespace {

/// Of a type in a stage, unless they may be updated after they are bound.
constexpr std::uint32_t most_descriptors = 1024;
constexpr std::uint32_t most_group_threads = 1024;

template <std::size_t Size>
void set_text(char (&field)[Size], std::string_view words) {
  field[words.copy(field, Size - 1)] = 0;
}

std::array<std::uint8_t, VK_UUID_SIZE> uuid_of(std::string_view identity) {
  const std::string digits = CacheKey({identity}).digits();
  std::array<std::uint8_t, VK_UUID_SIZE> uuid{};
  for (std::size_t i = 0; i < uuid.size(); ++i)
    uuid[i] = static_cast<std::uint8_t>(std::stoul(digits.substr(2 * i, 2), nullptr, 16));
  return uuid;
}

VkPhysicalDeviceLimits limits() {
  constexpr std::uint32_t side = render::longest_target_side;
  constexpr float subpixel = 1.0F / (1 << render::subpixel_bits);
  return {.maxImageDimension1D = longest_image_side,
          .maxImageDimension2D = longest_image_side,
          .maxImageDimension3D = longest_volume_side,
          .maxImageDimensionCube = longest_image_side,
          .maxImageArrayLayers = most_image_layers,
          .maxTexelBufferElements = most_buffer_texels,
          .maxUniformBufferRange = 1 << 30,
          .maxStorageBufferRange = (1U << 31) - descriptor_alignment,
          .maxPushConstantsSize = most_push_bytes,
          .maxMemoryAllocationCount = UINT32_MAX,
          .maxSamplerAllocationCount = UINT32_MAX,
          .bufferImageGranularity = 1,
          .maxBoundDescriptorSets = most_bound_sets,
          .maxPerStageDescriptorSamplers = most_descriptors,
          .maxPerStageDescriptorUniformBuffers = most_descriptors,
          .maxPerStageDescriptorStorageBuffers = most_descriptors,
          .maxPerStageDescriptorSampledImages = most_descriptors,
          .maxPerStageDescriptorStorageImages = most_descriptors,
          .maxPerStageDescriptorInputAttachments = most_descriptors,
          .maxPerStageResources = 4 * most_descriptors,
          .maxDescriptorSetSamplers = most_descriptors,
          .maxDescriptorSetUniformBuffers = most_descriptors,
          .maxDescriptorSetUniformBuffersDynamic = most_descriptors,
          .maxDescriptorSetStorageBuffers = most_descriptors,
          .maxDescriptorSetStorageBuffersDynamic = most_descriptors,
          .maxDescriptorSetSampledImages = most_descriptors,
          .maxDescriptorSetStorageImages = most_descriptors,
          .maxDescriptorSetInputAttachments = most_descriptors,
          .maxVertexInputAttributes = raster::most_locations,
          .maxVertexInputBindings = most_vertex_bindings,
          .maxVertexInputAttributeOffset = 65535,
          .maxVertexInputBindingStride = 65536,
          .maxVertexOutputComponents = 4 * raster::most_locations,
          .maxFragmentInputComponents = 4 * raster::most_locations,
          .maxFragmentOutputAttachments = render::most_colors,
          .maxFragmentDualSrcAttachments = 1,
          .maxFragmentCombinedOutputResources = 2 * most_descriptors + render::most_colors,
          .maxComputeSharedMemorySize = 64 << 10,
          .maxComputeWorkGroupCount = {INT32_MAX, 65535, 65535},
          .maxComputeWorkGroupInvocations = most_group_threads,
          .maxComputeWorkGroupSize = {most_group_threads, most_group_threads, most_group_threads},
          .subPixelPrecisionBits = render::subpixel_bits,
          .subTexelPrecisionBits = 8,
          .mipmapPrecisionBits = 8,
          .maxDrawIndexedIndexValue = UINT32_MAX,
          .maxDrawIndirectCount = UINT32_MAX,
          .maxSamplerLodBias = raster::largest_lod_bias,
          .maxSamplerAnisotropy = raster::largest_anisotropy,
          .maxViewports = 1,
          .maxViewportDimensions = {side, side},
          .viewportBoundsRange = {-2.0F * side, 2 * side - 1},
          .viewportSubPixelBits = render::subpixel_bits,
          .minMemoryMapAlignment = cache_line,
          .minTexelBufferOffsetAlignment = descriptor_alignment,
          .minUniformBufferOffsetAlignment = descriptor_alignment,
          .minStorageBufferOffsetAlignment = descriptor_alignment,
          .minTexelOffset = -8,
          .maxTexelOffset = 7,
          .minTexelGatherOffset = -8,
          .maxTexelGatherOffset = 7,
          .minInterpolationOffset = -2,
          .maxInterpolationOffset = 2,
          .subPixelInterpolationOffsetBits = render::subpixel_bits,
          .maxFramebufferWidth = side,
          .maxFramebufferHeight = side,
          .maxFramebufferLayers = most_image_layers,
          .framebufferColorSampleCounts = image_sample_counts,
          .framebufferDepthSampleCounts = image_sample_counts,
          .framebufferStencilSampleCounts = image_sample_counts,
          .framebufferNoAttachmentsSampleCounts = image_sample_counts,
          .maxColorAttachments = render::most_colors,
          .sampledImageColorSampleCounts = image_sample_counts,
          .sampledImageIntegerSampleCounts = image_sample_counts,
          .sampledImageDepthSampleCounts = image_sample_counts,
          .sampledImageStencilSampleCounts = image_sample_counts,
          .storageImageSampleCounts = image_sample_counts,
          .maxSampleMaskWords = 1,
          .timestampComputeAndGraphics = VK_TRUE,
          .timestampPeriod = 1,
          .maxClipDistances = raster::most_distances,
          .maxCullDistances = raster::most_distances,
          .maxCombinedClipAndCullDistances = raster::most_distances,
          .discreteQueuePriorities = 2,
          .pointSizeRange = {1, render::largest_point},
          .lineWidthRange = {1, render::widest_line},
          .pointSizeGranularity = 2 * subpixel,
          .lineWidthGranularity = 2 * subpixel,
          .strictLines = VK_TRUE,
          .standardSampleLocations = VK_TRUE,
          .optimalBufferCopyOffsetAlignment = 1,
          .optimalBufferCopyRowPitchAlignment = 1,
          .nonCoherentAtomSize = 1};
}

// Khronos has given the driver no vendor's or driver's id, and it claims no conformance: all are 0.
VkPhysicalDeviceProperties core_properties() {
  VkPhysicalDeviceProperties properties{.apiVersion = api_version,
                                        .driverVersion = WAVEKILN_DRIVER_VERSION,
                                        .deviceType = VK_PHYSICAL_DEVICE_TYPE_CPU,
                                        .limits = limits()};
  set_text(properties.deviceName,
           text("Wavekiln ({}, {})", processor_name(), native::host_target().name));
  std::ranges::copy(pipeline_cache_uuid(), properties.pipelineCacheUUID);
  return properties;
}

using Name = MemberName<chained_properties>;

/// By the name of their member. One that is not here is zero.
class Values {
 public:
  template <class T>
  void set(std::initializer_list<Name> names, const T& value) {
    for (const Name& name : names)
      bytes_[name.text].assign(reinterpret_cast<const char*>(&value), sizeof value);
  }

  void fill_in(const Member& member, std::byte* place) const {
    std::memset(place, 0, member.size);
    if (const auto found = bytes_.find(member.name); found != bytes_.end())
      found->second.copy(reinterpret_cast<char*>(place), member.size);
  }

 private:
  std::map<std::string_view, std::string> bytes_;
};

void add_descriptor_limits(Values& values) {
  values.set({"maxPerSetDescriptors"}, most_descriptors_in_a_set);
  values.set({"maxPushDescriptors"}, 32U);
  values.set({"robustBufferAccessUpdateAfterBind"}, VK_TRUE);
  values.set({"robustStorageBufferAccessSizeAlignment", "robustUniformBufferAccessSizeAlignment"},
             VkDeviceSize{1});
  values.set({"filterMinmaxSingleComponentFormats", "filterMinmaxImageComponentMapping"}, VK_TRUE);
  values.set({"maxCustomBorderColorSamplers"}, limits().maxSamplerAllocationCount);
  values.set({"maxInlineUniformBlockSize"}, most_inline_bytes);
  values.set({"maxInlineUniformTotalSize"}, 16 * most_inline_bytes);
  values.set({"maxPerStageDescriptorInlineUniformBlocks", "maxDescriptorSetInlineUniformBlocks",
              "maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks",
              "maxDescriptorSetUpdateAfterBindInlineUniformBlocks"},
             16U);
  values.set(
      {"maxPerStageUpdateAfterBindResources", "maxPerStageDescriptorUpdateAfterBindSamplers",
       "maxPerStageDescriptorUpdateAfterBindUniformBuffers",
       "maxPerStageDescriptorUpdateAfterBindStorageBuffers",
       "maxPerStageDescriptorUpdateAfterBindSampledImages",
       "maxPerStageDescriptorUpdateAfterBindStorageImages",
       "maxPerStageDescriptorUpdateAfterBindInputAttachments",
       "maxDescriptorSetUpdateAfterBindSamplers", "maxDescriptorSetUpdateAfterBindUniformBuffers",
       "maxDescriptorSetUpdateAfterBindStorageBuffers",
       "maxDescriptorSetUpdateAfterBindSampledImages",
       "maxDescriptorSetUpdateAfterBindStorageImages",
       "maxDescriptorSetUpdateAfterBindInputAttachments"},
      most_descriptors_in_a_set);
  // Descriptors with dynamic offsets have no table.
  values.set({"maxDescriptorSetUpdateAfterBindUniformBuffersDynamic",
              "maxDescriptorSetUpdateAfterBindStorageBuffersDynamic"},
             most_descriptors);
  values.set({"storageTexelBufferOffsetAlignmentBytes", "uniformTexelBufferOffsetAlignmentBytes"},
             VkDeviceSize{descriptor_alignment});
}

void add_graphics(Values& values) {
  values.set({"framebufferIntegerColorSampleCounts"}, image_sample_counts);
  values.set({"maxMultiviewViewCount"}, 32U);
  values.set({"maxMultiviewInstanceIndex", "maxVertexAttribDivisor"}, UINT32_MAX);
  values.set({"supportedDepthResolveModes", "supportedStencilResolveModes"},
             VK_RESOLVE_MODE_SAMPLE_ZERO_BIT);
  values.set({"independentResolveNone", "independentResolve", "provokingVertexModePerPipeline"},
             VK_TRUE);
  values.set({"lineSubPixelPrecisionBits"}, render::subpixel_bits);
}

Values chained_values() {
  Values values;
  values.set({"deviceUUID"}, uuid_of("Wavekiln on " + processor_name()));
  values.set({"driverUUID"}, uuid_of("Wavekiln " WAVEKILN_VERSION));
  values.set({"driverName"}, "Wavekiln");
  values.set({"driverInfo"}, WAVEKILN_VERSION);
  values.set({"maxMemoryAllocationSize", "maxBufferSize"}, host_info().memory_bytes);
  values.set({"maxTimelineSemaphoreValueDifference"}, UINT64_MAX);
  add_descriptor_limits(values);
  add_graphics(values);

  const SubgroupSizes sizes = subgroup_sizes();
  values.set({"subgroupSize"}, sizes.usual);
  values.set({"minSubgroupSize"}, sizes.least);
  values.set({"maxSubgroupSize"}, sizes.most);
  values.set({"maxComputeWorkgroupSubgroups"}, most_group_threads / sizes.least);
  values.set({"supportedStages", "subgroupSupportedStages"},
             VK_SHADER_STAGE_COMPUTE_BIT | VK_SHADER_STAGE_FRAGMENT_BIT);
  values.set({"requiredSubgroupSizeStages", "cooperativeMatrixSupportedStages"},
             VK_SHADER_STAGE_COMPUTE_BIT);
  values.set({"supportedOperations", "subgroupSupportedOperations"},
             VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                 VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                 VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                 VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT);

  if (native::host_target().dots_bytes) {
    values.set({"integerDotProduct4x8BitPackedSignedAccelerated",
                "integerDotProduct4x8BitPackedUnsignedAccelerated",
                "integerDotProduct4x8BitPackedMixedSignednessAccelerated"},
               VK_TRUE);
  }

  // These are how a shader runs in any case.
  values.set({"denormBehaviorIndependence", "roundingModeIndependence"},
             VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL);
  values.set(
      {"shaderSignedZeroInfNanPreserveFloat16", "shaderSignedZeroInfNanPreserveFloat32",
       "shaderSignedZeroInfNanPreserveFloat64", "shaderDenormPreserveFloat16",
       "shaderDenormPreserveFloat32", "shaderDenormPreserveFloat64", "shaderRoundingModeRTEFloat16",
       "shaderRoundingModeRTEFloat32", "shaderRoundingModeRTEFloat64"},
      VK_TRUE);
  return values;
}

}  // namespace

std::array<std::uint8_t, VK_UUID_SIZE> pipeline_cache_uuid() {
  return uuid_of(binary_identity(&uuid_of));
}

void api::get_physical_device_properties(VkPhysicalDevice, VkPhysicalDeviceProperties* properties) {
  static const VkPhysicalDeviceProperties own = core_properties();
  *properties = own;
}

void api::get_physical_device_properties2(VkPhysicalDevice device,
                                          VkPhysicalDeviceProperties2* properties) {
  get_physical_device_properties(device, &properties->properties);
  static const Values values = chained_values();
  for_each_member(properties->pNext, chained_properties,
                  [&](const Member& member, std::byte* place) { values.fill_in(member, place); });
}

}  // namespace wavekiln::driver
