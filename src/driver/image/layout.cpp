// Nothing is padded, so a whole level is copied to or from a buffer in one piece.
#include "driver/image/layout.h"

#include <algorithm>

#include "support/error.h"

namespace wavekiln::driver {

ImageLayout::ImageLayout(const VkImageCreateInfo& info)
    : planes(planes_of(info.format)),
      volume(info.imageType == VK_IMAGE_TYPE_3D),
      levels(info.mipLevels),
      samples(info.samples),
      sides_{info.extent.width, info.extent.height, volume ? info.extent.depth : info.arrayLayers} {
  if (std::ranges::min(sides_) == 0 || std::ranges::max(sides_) > longest_image_side ||
      levels == 0 || levels > raster::most_levels || samples == 0 ||
      samples > VK_SAMPLE_COUNT_64_BIT) {
    fail(ErrorCode::invalid_argument, "no image has {} texels, {} levels and {} samples",
         join(sides_, "x"), levels, samples);
  }
}

raster::Sides ImageLayout::sides(std::uint32_t level) const {
  const auto halved = [&](std::uint32_t side) { return std::max(side >> level, 1U); };
  return {halved(sides_[0]), halved(sides_[1]), volume ? halved(sides_[2]) : sides_[2]};
}

std::uint64_t ImageLayout::texels_before(std::uint32_t level, std::uint32_t layer) const {
  std::uint64_t count = 0;
  for (std::uint32_t i = 0; i <= level; ++i) {
    const auto [width, height, depth] = sides(i);
    count += std::uint64_t{width} * height * samples * (i == level ? layer : depth);
  }
  return count;
}

std::uint64_t ImageLayout::offset(VkImageAspectFlags aspect, std::uint32_t level,
                                  std::uint32_t layer) const {
  const std::uint64_t plane =
      aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? texels_before(levels, 0) * planes.main.bytes : 0;
  return plane + texels_before(level, layer) * planes.of(aspect).bytes;
}

}  // namespace wavekiln::driver
