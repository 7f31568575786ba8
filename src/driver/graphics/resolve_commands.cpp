// Resolving an image outside a rendering.
#include "driver/command_buffer.h"
#include "driver/image/image.h"
#include "raster/resolve.h"

namespace wavekiln::driver {

void api::cmd_resolve_image2(VkCommandBuffer commands, const VkResolveImageInfo2* info) {
  const std::uint32_t samples = from(info->srcImage).layout.samples;
  for (const VkImageResolve2& region : std::span(info->pRegions, info->regionCount)) {
    const raster::Sides size{region.extent.width, region.extent.height, region.extent.depth};
    const raster::Surface source =
        from(info->srcImage).region(region.srcSubresource, region.srcOffset, size);
    const raster::Surface target =
        from(info->dstImage).region(region.dstSubresource, region.dstOffset, size);
    if (source.format.bytes != target.format.bytes || source.sides[2] != target.sides[2] * samples)
      refuse(VK_ERROR_UNKNOWN, "the two images differ in their formats or their numbers of layers");
    from(commands).record([=](Execution&) {
      const auto [width, height, layers] = target.sides;
      for (std::size_t layer = 0; layer < layers; ++layer) {
        for (std::size_t y = 0; y < height; ++y) {
          raster::resolve(source.format, source.at(0, y, layer * samples), source.slice_bytes,
                          samples, width, target.at(0, y, layer));
        }
      }
    });
  }
}

void api::cmd_resolve_image(VkCommandBuffer commands, VkImage source, VkImageLayout, VkImage target,
                            VkImageLayout, std::uint32_t count, const VkImageResolve* regions) {
  for (const VkImageResolve& old : std::span(regions, count)) {
    const VkImageResolve2 region{.srcSubresource = old.srcSubresource,
                                 .srcOffset = old.srcOffset,
                                 .dstSubresource = old.dstSubresource,
                                 .dstOffset = old.dstOffset,
                                 .extent = old.extent};
    const VkResolveImageInfo2 info{
        .srcImage = source, .dstImage = target, .regionCount = 1, .pRegions = &region};
    cmd_resolve_image2(commands, &info);
  }
}

}  // namespace wavekiln::driver
