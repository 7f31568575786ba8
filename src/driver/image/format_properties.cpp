// What each format can be used for.
#include <bit>
#include <utility>

#include "driver/call.h"
#include "driver/image/formats.h"
#include "driver/object.h"

namespace wavekiln::driver {
namespace {

using raster::Numeric;

struct Features {
  VkFormatFeatureFlags2 image = 0;
  VkFormatFeatureFlags2 buffer = 0;
  bool may_be_linear = true;  ///< Both tilings then have the same.

  [[nodiscard]] VkFormatFeatureFlags2 linear() const { return may_be_linear ? image : 0; }
};

constexpr VkFormatFeatureFlags2 least_features = VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT |
                                                 VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT |
                                                 VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT;
constexpr VkFormatFeatureFlags2 filter_features =
    VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT |
    VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_MINMAX_BIT;
constexpr VkFormatFeatureFlags2 ycbcr_features =
    VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT |
    VK_FORMAT_FEATURE_2_MIDPOINT_CHROMA_SAMPLES_BIT |
    VK_FORMAT_FEATURE_2_COSITED_CHROMA_SAMPLES_BIT |
    VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_YCBCR_CONVERSION_LINEAR_FILTER_BIT;

Features features_of(VkFormat format) {
  if (!all_formats().contains(format)) return {};
  const Planes& planes = planes_of(format);
  if (planes.ycbcr) {
    return {least_features | ycbcr_features |
            (planes.is_multi_planar() ? VK_FORMAT_FEATURE_2_DISJOINT_BIT : 0)};
  }
  // The host's writes to a linear image's blocks would not be decoded.
  if (planes.is_compressed()) {
    return {least_features | filter_features | VK_FORMAT_FEATURE_2_BLIT_SRC_BIT, 0, false};
  }
  if (format >= VK_FORMAT_R10X6_UNORM_PACK16 && format <= VK_FORMAT_R12X4G12X4_UNORM_2PACK16) {
    return {least_features | filter_features};
  }
  const raster::Format& main = planes.main;
  Features found{least_features | VK_FORMAT_FEATURE_2_BLIT_SRC_BIT |
                 VK_FORMAT_FEATURE_2_BLIT_DST_BIT};
  if (!planes.is_color()) {
    found.image |= VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;
  }
  if (main.bytes == 0) return found;
  if (main.scalar() == DType::f32) found.image |= filter_features;
  if (planes.has_depth) {
    return {found.image | VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_DEPTH_COMPARISON_BIT};
  }
  found.buffer = VK_FORMAT_FEATURE_2_UNIFORM_TEXEL_BUFFER_BIT;
  const Numeric numeric = main.channels[0].numeric;
  if (numeric != Numeric::srgb && numeric != Numeric::shared_exponent) {
    found.buffer |= VK_FORMAT_FEATURE_2_VERTEX_BUFFER_BIT;
  }
  if (std::has_single_bit(main.bytes) && numeric != Numeric::uscaled &&
      numeric != Numeric::sscaled && numeric != Numeric::shared_exponent) {
    found.image |= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT;
    if (main.scalar() == DType::f32) found.image |= VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BLEND_BIT;
  }
  constexpr VkFormatFeatureFlags2 without_format =
      VK_FORMAT_FEATURE_2_STORAGE_READ_WITHOUT_FORMAT_BIT |
      VK_FORMAT_FEATURE_2_STORAGE_WRITE_WITHOUT_FORMAT_BIT;
  found.image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT | without_format;
  found.buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_BIT | without_format;
  if (main.bytes == 4 && main.channels[0].bits == 32) {
    found.image |= VK_FORMAT_FEATURE_2_STORAGE_IMAGE_ATOMIC_BIT;
    found.buffer |= VK_FORMAT_FEATURE_2_STORAGE_TEXEL_BUFFER_ATOMIC_BIT;
  }
  return found;
}

VkFormatProperties narrowed(const Features& features) {
  constexpr VkFormatFeatureFlags2 old_bits = 0x7FFFFFFF;
  const auto old = [](VkFormatFeatureFlags2 bits) {
    return static_cast<VkFormatFeatureFlags>(bits & old_bits);
  };
  return {old(features.linear()), old(features.image), old(features.buffer)};
}

constexpr VkFormatFeatureFlags2 attachment_features =
    VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT | VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;

VkImageUsageFlags uses_of(VkFormatFeatureFlags2 features) {
  constexpr std::pair<VkFormatFeatureFlags2, VkImageUsageFlags> granted[]{
      {VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT, VK_IMAGE_USAGE_TRANSFER_SRC_BIT},
      {VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT, VK_IMAGE_USAGE_TRANSFER_DST_BIT},
      {VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT, VK_IMAGE_USAGE_SAMPLED_BIT},
      {VK_FORMAT_FEATURE_2_STORAGE_IMAGE_BIT, VK_IMAGE_USAGE_STORAGE_BIT},
      {VK_FORMAT_FEATURE_2_COLOR_ATTACHMENT_BIT, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT},
      {VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT,
       VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT},
      {attachment_features, VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT |
                                VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT |
                                VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT}};
  VkImageUsageFlags uses = 0;
  for (const auto& [feature, use] : granted) uses |= (features & feature) != 0 ? use : 0;
  return uses;
}

/// With extended usage, an image may have the uses of any format that a view of it may have.
/// Compressed blocks are decoded when they are copied in, so no view may write them.
VkFormatFeatureFlags2 features_of_views(const VkPhysicalDeviceImageFormatInfo2& info) {
  VkFormatFeatureFlags2 features = features_of(info.format).image;
  if ((info.flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) == 0) return features;
  const Planes& planes = planes_of(info.format);
  if (!planes.is_color() || planes.block[0] != 1) return features;
  for (const auto& [format, other] : all_formats()) {
    if (other.is_color() && other.sampled.bytes == 0 && other.main.bytes == planes.main.bytes) {
      features |= features_of(format).image;
    }
  }
  return features;
}

VkImageCreateFlags flags_of(const Planes& planes) {
  constexpr VkImageCreateFlags for_all =
      VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_ALIAS_BIT |
      VK_IMAGE_CREATE_EXTENDED_USAGE_BIT | VK_IMAGE_CREATE_DISJOINT_BIT;
  if (planes.ycbcr) return for_all;
  return for_all | VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT | VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT |
         (planes.is_compressed() ? VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT : 0);
}

bool allows(const VkPhysicalDeviceImageFormatInfo2& info) {
  if (!all_formats().contains(info.format)) return false;
  const Planes& planes = planes_of(info.format);
  if (planes.ycbcr && info.type != VK_IMAGE_TYPE_2D) return false;
  if (info.tiling == VK_IMAGE_TILING_LINEAR && !features_of(info.format).may_be_linear)
    return false;
  VkImageUsageFlags wanted = info.usage;
  if (const auto* const stencil = find_in<VkImageStencilUsageCreateInfo>(
          info.pNext, VK_STRUCTURE_TYPE_IMAGE_STENCIL_USAGE_CREATE_INFO)) {
    wanted |= stencil->stencilUsage;
  }
  const auto* const external = find_in<VkPhysicalDeviceExternalImageFormatInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
  return (wanted & ~uses_of(features_of_views(info))) == 0 &&
         (info.flags & ~flags_of(planes)) == 0 && info.tiling <= VK_IMAGE_TILING_LINEAR &&
         (external == nullptr || external->handleType == 0);
}

}  // namespace

void api::get_physical_device_format_properties2(VkPhysicalDevice, VkFormat format,
                                                 VkFormatProperties2* properties) {
  const Features features = features_of(format);
  properties->formatProperties = narrowed(features);
  if (auto* const wide =
          find_in<VkFormatProperties3>(properties->pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3)) {
    wide->linearTilingFeatures = features.linear();
    wide->optimalTilingFeatures = features.image;
    wide->bufferFeatures = features.buffer;
  }
}

void api::get_physical_device_format_properties(VkPhysicalDevice, VkFormat format,
                                                VkFormatProperties* properties) {
  *properties = narrowed(features_of(format));
}

VkResult api::get_physical_device_image_format_properties2(
    VkPhysicalDevice, const VkPhysicalDeviceImageFormatInfo2* info,
    VkImageFormatProperties2* properties) {
  VkImageFormatProperties& limits = properties->imageFormatProperties;
  limits = {};
  if (!allows(*info)) return VK_ERROR_FORMAT_NOT_SUPPORTED;
  const bool volume = info->type == VK_IMAGE_TYPE_3D;
  const std::uint32_t side = volume ? longest_volume_side : longest_image_side;
  limits = {.maxExtent = {side, info->type == VK_IMAGE_TYPE_1D ? 1 : side, volume ? side : 1},
            .maxMipLevels = static_cast<std::uint32_t>(std::bit_width(side)),
            .maxArrayLayers = volume ? 1 : most_image_layers,
            .sampleCounts = VK_SAMPLE_COUNT_1_BIT,
            .maxResourceSize = raster::largest_image_bytes};
  if (info->type == VK_IMAGE_TYPE_2D && info->tiling == VK_IMAGE_TILING_OPTIMAL &&
      (info->flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) == 0 &&
      (features_of(info->format).image & attachment_features) != 0) {
    limits.sampleCounts = image_sample_counts;
  }
  if (planes_of(info->format).ycbcr) limits.maxMipLevels = limits.maxArrayLayers = 1;
  if (auto* const conversion = find_in<VkSamplerYcbcrConversionImageFormatProperties>(
          properties->pNext, VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_IMAGE_FORMAT_PROPERTIES)) {
    conversion->combinedImageSamplerDescriptorCount = 1;
  }
  if (auto* const external = find_in<VkExternalImageFormatProperties>(
          properties->pNext, VK_STRUCTURE_TYPE_EXTERNAL_IMAGE_FORMAT_PROPERTIES)) {
    external->externalMemoryProperties = {};
  }
  return VK_SUCCESS;
}

VkResult api::get_physical_device_image_format_properties(VkPhysicalDevice device, VkFormat format,
                                                          VkImageType type, VkImageTiling tiling,
                                                          VkImageUsageFlags usage,
                                                          VkImageCreateFlags flags,
                                                          VkImageFormatProperties* properties) {
  const VkPhysicalDeviceImageFormatInfo2 info{
      .format = format, .type = type, .tiling = tiling, .usage = usage, .flags = flags};
  VkImageFormatProperties2 found{};
  const VkResult result = get_physical_device_image_format_properties2(device, &info, &found);
  *properties = found.imageFormatProperties;
  return result;
}

// No format is sparse.

void api::get_physical_device_sparse_image_format_properties(VkPhysicalDevice, VkFormat,
                                                             VkImageType, VkSampleCountFlagBits,
                                                             VkImageUsageFlags, VkImageTiling,
                                                             std::uint32_t* count,
                                                             VkSparseImageFormatProperties*) {
  *count = 0;
}

void api::get_physical_device_sparse_image_format_properties2(
    VkPhysicalDevice, const VkPhysicalDeviceSparseImageFormatInfo2*, std::uint32_t* count,
    VkSparseImageFormatProperties2*) {
  *count = 0;
}

}  // namespace wavekiln::driver
