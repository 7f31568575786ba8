// The table of formats, made from vk.xml's components, and what each format can be used for.
#include "driver/image/formats.h"

#include <algorithm>
#include <bit>
#include <map>
#include <utility>

#include "driver/call.h"
#include "driver/object.h"
#include "support/error.h"

namespace wavekiln::driver {
namespace {

using raster::Numeric;

struct Component {
  char name;
  unsigned bits;
  std::string_view numeric;
};

struct Row {
  VkFormat format;
  unsigned bytes;
  unsigned packed_bits;
  std::array<Component, 4> components;
};

#define WK_COMPONENT(name, bits, numeric) {#name[0], bits, #numeric}
#define WK_FORMAT(format, bytes, width, height, packed, ...) \
  {format, bytes, packed, {{__VA_ARGS__}}},
constexpr Row rows[] = {
#include <driver/formats.inc>
};
#undef WK_FORMAT
#undef WK_COMPONENT

Numeric numeric_of(std::string_view name) {
  constexpr std::array<std::string_view, 9> names{"UNORM", "SNORM",  "USCALED", "SSCALED", "UINT",
                                                  "SINT",  "SFLOAT", "UFLOAT",  "SRGB"};
  return static_cast<Numeric>(std::ranges::find(names, name) - names.begin());
}

/// The core's formats of Vulkan 1.3, but for those with channels of 64 bits.
bool is_offered(const Row& row) {
  return (row.format <= VK_FORMAT_D32_SFLOAT_S8_UINT ||
          row.format == VK_FORMAT_A4R4G4B4_UNORM_PACK16 ||
          row.format == VK_FORMAT_A4B4G4R4_UNORM_PACK16) &&
         row.components[0].bits <= 32;
}

/// A packed format names its components from the highest bits down, and any other from the lowest.
Planes describe(Row row) {
  if (row.packed_bits != 0) std::ranges::reverse(row.components);
  Planes planes;
  unsigned offset = 0;
  for (const auto& [name, bits, numeric] : row.components) {
    if (bits == 0) continue;
    raster::Channel channel{0, static_cast<std::uint8_t>(bits), numeric_of(numeric)};
    if (name == 'D' || name == 'S') {
      (name == 'D' ? planes.main : planes.stencil) = {
          static_cast<std::uint8_t>(std::bit_ceil(bits) / 8), {channel}};
      planes.has_depth |= name == 'D';
      continue;
    }
    if (row.format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32) channel.numeric = Numeric::shared_exponent;
    channel.offset = static_cast<std::uint8_t>(std::exchange(offset, offset + bits));
    planes.main.bytes = static_cast<std::uint8_t>(row.bytes);
    planes.main.channels.at(std::string_view("RGBA").find(name)) = channel;
  }
  return planes;
}

const Planes* find_planes(VkFormat format) {
  static const std::map<VkFormat, Planes> table = [] {
    std::map<VkFormat, Planes> all;
    for (const Row& row : rows) {
      if (is_offered(row)) all.emplace(row.format, describe(row));
    }
    return all;
  }();
  const auto found = table.find(format);
  return found == table.end() ? nullptr : &found->second;
}

struct Features {
  VkFormatFeatureFlags2 image = 0;  ///< Both tilings are the same.
  VkFormatFeatureFlags2 buffer = 0;
};

Features features_of(VkFormat format) {
  const Planes* const planes = find_planes(format);
  if (planes == nullptr) return {};
  const raster::Format& main = planes->main;
  Features found{VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_2_TRANSFER_SRC_BIT |
                 VK_FORMAT_FEATURE_2_TRANSFER_DST_BIT | VK_FORMAT_FEATURE_2_BLIT_SRC_BIT |
                 VK_FORMAT_FEATURE_2_BLIT_DST_BIT};
  if (!planes->is_color()) {
    found.image |= VK_FORMAT_FEATURE_2_DEPTH_STENCIL_ATTACHMENT_BIT;
  }
  if (main.bytes == 0) return found;
  if (main.scalar() == DType::f32) {
    found.image |= VK_FORMAT_FEATURE_2_SAMPLED_IMAGE_FILTER_LINEAR_BIT;
  }
  if (planes->has_depth) {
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
  const auto image = static_cast<VkFormatFeatureFlags>(features.image & old_bits);
  return {image, image, static_cast<VkFormatFeatureFlags>(features.buffer & old_bits)};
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
      {attachment_features,
       VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT}};
  VkImageUsageFlags uses = 0;
  for (const auto& [feature, use] : granted) uses |= (features & feature) != 0 ? use : 0;
  return uses;
}

/// With extended usage, an image may have the uses of any format that a view of it may have.
VkFormatFeatureFlags2 features_of_views(const VkPhysicalDeviceImageFormatInfo2& info) {
  VkFormatFeatureFlags2 features = features_of(info.format).image;
  if ((info.flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT) == 0) return features;
  const Planes& planes = planes_of(info.format);
  for (const Row& row : rows) {
    const Planes* const other = find_planes(row.format);
    if (other != nullptr && other->is_color() && planes.is_color() &&
        other->main.bytes == planes.main.bytes) {
      features |= features_of(row.format).image;
    }
  }
  return features;
}

bool allows(const VkPhysicalDeviceImageFormatInfo2& info) {
  constexpr VkImageCreateFlags known_flags =
      VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT |
      VK_IMAGE_CREATE_ALIAS_BIT | VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT |
      VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
  if (find_planes(info.format) == nullptr) return false;
  VkImageUsageFlags wanted = info.usage;
  if (const auto* const stencil = find_in<VkImageStencilUsageCreateInfo>(
          info.pNext, VK_STRUCTURE_TYPE_IMAGE_STENCIL_USAGE_CREATE_INFO)) {
    wanted |= stencil->stencilUsage;
  }
  const auto* const external = find_in<VkPhysicalDeviceExternalImageFormatInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTERNAL_IMAGE_FORMAT_INFO);
  return (wanted & ~uses_of(features_of_views(info))) == 0 && (info.flags & ~known_flags) == 0 &&
         info.tiling <= VK_IMAGE_TILING_LINEAR &&
         (external == nullptr || external->handleType == 0);
}

}  // namespace

const Planes& planes_of(VkFormat format) {
  const Planes* const planes = find_planes(format);
  if (planes == nullptr) {
    fail(ErrorCode::unsupported, "VkFormat {} is not supported", static_cast<int>(format));
  }
  return *planes;
}

void api::get_physical_device_format_properties2(VkPhysicalDevice, VkFormat format,
                                                 VkFormatProperties2* properties) {
  const Features features = features_of(format);
  properties->formatProperties = narrowed(features);
  if (auto* const wide =
          find_in<VkFormatProperties3>(properties->pNext, VK_STRUCTURE_TYPE_FORMAT_PROPERTIES_3)) {
    wide->linearTilingFeatures = wide->optimalTilingFeatures = features.image;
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
