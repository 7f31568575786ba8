// Vulkan's formats as raster's. Depth and stencil lie in planes of their own, each with the texels
// that a copy to a buffer gives. So do the decoded texels of a compressed format.
#pragma once

#include <vulkan/vulkan_core.h>

#include <map>

#include "driver/capabilities.h"
#include "raster/blocks.h"

namespace wavekiln::driver {

/// All the uses of Vulkan 1.3, each of which some format has.
inline constexpr VkImageUsageFlags image_uses = ((VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT << 1) - 1) |
                                                VK_IMAGE_USAGE_ATTACHMENT_FEEDBACK_LOOP_BIT_EXT;

/// Names the plane of decoded texels. No image here is sparse, so Vulkan never means this bit.
inline constexpr VkImageAspectFlags decoded_aspect = VK_IMAGE_ASPECT_METADATA_BIT;

struct Planes {
  /// Colour, depth, the first of several planes, or a block. It has no bytes if there is none.
  raster::Format main;
  raster::Format stencil;  ///< Likewise.
  bool has_depth = false;

  std::array<std::uint32_t, 2> block{1, 1};  ///< The texels in an element of `main`.
  raster::Compression compression{};
  /// What a sampler reads instead of `main`: decoded texels, or luma.
  raster::Format sampled;
  /// With what the format says, and not what a conversion adds. In a format with blocks, luma and
  /// chroma are two ways to look at `main`.
  std::optional<raster::Ycbcr> ycbcr;

  [[nodiscard]] bool is_color() const { return !has_depth && stencil.bytes == 0; }
  [[nodiscard]] bool is_compressed() const { return compression != raster::Compression::none; }
  [[nodiscard]] bool is_multi_planar() const { return ycbcr && block[0] == 1; }
  /// Both depth and stencil give the depth's plane. One that the format lacks has no bytes.
  [[nodiscard]] const raster::Format& of(VkImageAspectFlags aspects) const;
  /// The same for the format of a view, which is that of one plane if it views only that.
  [[nodiscard]] const raster::Format& in_view_of(VkImageAspectFlags aspects) const {
    return aspects >= VK_IMAGE_ASPECT_PLANE_0_BIT ? main : of(aspects);
  }
  /// The texels of the image for each element of a plane, along x and y.
  [[nodiscard]] std::array<std::uint32_t, 2> element_of(VkImageAspectFlags aspects) const;
};

/// Every format that has features.
const std::map<VkFormat, Planes>& all_formats();
/// Throws `unsupported` for any other.
const Planes& planes_of(VkFormat format);

}  // namespace wavekiln::driver
