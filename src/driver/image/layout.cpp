// No row is padded, so a whole level is copied to or from a buffer in one piece.
#include "driver/image/layout.h"

#include <algorithm>

#include "support/error.h"
#include "support/math.h"
#include "support/processor.h"

namespace wavekiln::driver {
namespace {

/// In the order in which they lie. The first stands for every aspect of `Planes::main`.
constexpr VkImageAspectFlags all_planes[]{VK_IMAGE_ASPECT_COLOR_BIT, VK_IMAGE_ASPECT_STENCIL_BIT,
                                          decoded_aspect, VK_IMAGE_ASPECT_PLANE_1_BIT,
                                          VK_IMAGE_ASPECT_PLANE_2_BIT};

}  // namespace

ImageLayout::ImageLayout(const VkImageCreateInfo& info)
    : planes(planes_of(info.format)),
      volume(info.imageType == VK_IMAGE_TYPE_3D),
      disjoint((info.flags & VK_IMAGE_CREATE_DISJOINT_BIT) != 0 && planes.is_multi_planar()),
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

raster::Sides ImageLayout::sides(VkImageAspectFlags aspect, std::uint32_t level) const {
  const auto [width, height, depth] = sides(level);
  const auto [across, down] = planes.element_of(aspect);
  return {ceil_div(width, across), ceil_div(height, down), depth};
}

std::uint64_t ImageLayout::elements_before(VkImageAspectFlags aspect, std::uint32_t level,
                                           std::uint32_t layer) const {
  std::uint64_t count = 0;
  for (std::uint32_t i = 0; i <= level; ++i) {
    const auto [width, height, depth] = sides(aspect, i);
    count += std::uint64_t{width} * height * samples * (i == level ? layer : depth);
  }
  return count;
}

std::uint64_t ImageLayout::offset(VkImageAspectFlags aspect, std::uint32_t level,
                                  std::uint32_t layer) const {
  std::uint64_t start = elements_before(aspect, level, layer) * planes.of(aspect).bytes;
  if (disjoint || &planes.of(aspect) == &planes.main) return start;
  for (const VkImageAspectFlags earlier : all_planes)
    start += earlier < aspect ? bytes(earlier) : 0;
  return start;
}

std::uint64_t ImageLayout::bytes(VkImageAspectFlags aspect) const {
  const unsigned element = planes.of(aspect).bytes;
  if (element == 0) return 0;
  return round_up(elements_before(aspect, levels, 0) * element + raster::spare_bytes, cache_line);
}

std::uint64_t ImageLayout::bytes() const {
  std::uint64_t sum = 0;
  for (const VkImageAspectFlags aspect : all_planes) sum += bytes(aspect);
  return sum;
}

}  // namespace wavekiln::driver
