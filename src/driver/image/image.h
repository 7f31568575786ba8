// Images, which lie in device memory as buffers do.
#pragma once

#include "driver/image/layout.h"
#include "driver/object.h"

namespace wavekiln::driver {

struct Image : Object {
  explicit Image(const VkImageCreateInfo& info);

  /// The same with the counts spelt out. Refuses levels or layers that the image lacks. The layers
  /// of a volume are the slices of the first of those levels.
  [[nodiscard]] VkImageSubresourceRange resolve(VkImageSubresourceRange range) const;
  /// The elements of one plane of one level. Along z it has the layers, each sample of them as a
  /// slice of its own, or all the slices of a volume.
  [[nodiscard]] raster::Surface surface(const VkImageSubresourceLayers& part) const;
  /// A region of that, from an offset in texels. Its size is in elements, and has a depth only in a
  /// volume. Throws if it reaches outside.
  [[nodiscard]] raster::Surface region(const VkImageSubresourceLayers& part, VkOffset3D offset,
                                       const raster::Sides& size) const;
  /// Where a layer or a slice starts. Refuses an image that has no memory.
  [[nodiscard]] std::byte* address(VkImageAspectFlags aspect, std::uint32_t level,
                                   std::uint32_t layer) const;

  const ImageLayout layout;
  std::byte* data = nullptr;           ///< Once it is bound.
  std::array<std::byte*, 2> chroma{};  ///< The same for its other planes, if they are disjoint.
};
WK_HANDLE(VkImage, Image);

/// For any image that is not to share the memory of a swapchain's.
void bind_to_memory(const VkBindImageMemoryInfo& info);

}  // namespace wavekiln::driver
