// What the driver offers: its extensions, features, limits and other properties.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>
#include <set>
#include <span>
#include <string>

#include "raster/view.h"

namespace wavekiln::driver {

inline constexpr std::uint32_t api_version = VK_API_VERSION_1_3;
inline constexpr std::uint32_t queue_count = 4;
inline constexpr std::uint32_t most_bound_sets = 8;
inline constexpr std::uint32_t most_push_bytes = 256;
/// Shaders may rely on it for every buffer that is bound.
inline constexpr std::uint32_t descriptor_alignment = 16;
inline constexpr std::uint32_t most_descriptors_in_a_set = 1 << 20;
inline constexpr std::uint32_t most_inline_bytes = 4096;
inline constexpr std::uint32_t most_vertex_bindings = 32;
inline constexpr std::uint32_t longest_image_side = 1U << (raster::most_levels - 1);
inline constexpr std::uint32_t longest_volume_side = 2048;
inline constexpr std::uint32_t most_image_layers = 2048;
inline constexpr std::uint32_t most_buffer_texels =
    raster::largest_image_bytes / raster::largest_texel;
inline constexpr VkSampleCountFlags image_sample_counts =
    VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_4_BIT;

using Names = std::set<std::string, std::less<>>;

std::span<const VkExtensionProperties> instance_extensions();
std::span<const VkExtensionProperties> device_extensions();
/// Refuses a name that is not on offer.
Names enabled_extensions(std::span<const char* const> names,
                         std::span<const VkExtensionProperties> offered);

/// The features that it asks for, as their members are called. Refuses one that is not on offer.
Names enabled_features(const VkDeviceCreateInfo& info);

/// It changes with every build of the compiler.
std::array<std::uint8_t, VK_UUID_SIZE> pipeline_cache_uuid();

}  // namespace wavekiln::driver
