// Vulkan's formats as raster's. Depth and stencil lie in planes of their own, each with the texels
// that a copy to a buffer gives.
#pragma once

#include <vulkan/vulkan_core.h>

#include "raster/view.h"

namespace wavekiln::driver {

inline constexpr std::uint32_t longest_image_side = 1U << (raster::most_levels - 1);
inline constexpr std::uint32_t longest_volume_side = 2048;
inline constexpr std::uint32_t most_image_layers = 2048;
inline constexpr std::uint32_t most_buffer_texels =
    raster::largest_image_bytes / raster::largest_texel;
/// All the uses of Vulkan 1.3, each of which some format has.
inline constexpr VkImageUsageFlags image_uses = (VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT << 1) - 1;
inline constexpr VkSampleCountFlags image_sample_counts =
    VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_4_BIT;

struct Planes {
  raster::Format main;     ///< Colour or depth. It has no bytes if the format has neither.
  raster::Format stencil;  ///< Likewise.
  bool has_depth = false;

  [[nodiscard]] bool is_color() const { return !has_depth && stencil.bytes == 0; }
  /// Both depth and stencil give the depth's plane.
  [[nodiscard]] const raster::Format& of(VkImageAspectFlags aspects) const {
    return aspects == VK_IMAGE_ASPECT_STENCIL_BIT ? stencil : main;
  }
};

/// Throws `unsupported` for a format that has no features.
const Planes& planes_of(VkFormat format);

}  // namespace wavekiln::driver
