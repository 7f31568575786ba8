// Making images, and the questions about their memory.
#include "driver/image/image.h"

#include "driver/call.h"
#include "driver/memory.h"

namespace wavekiln::driver {
namespace {

/// `count` may stand for all that remain, which is the same number for levels and for layers.
std::uint32_t count_within(std::uint32_t first, std::uint32_t count, std::uint32_t all,
                           std::string_view what) {
  if (count == VK_REMAINING_MIP_LEVELS && first < all) return all - first;
  if (count == 0 || first >= all || count > all - first) {
    refuse(VK_ERROR_UNKNOWN, "{} {} from number {} on are not among the image's {}", count, what,
           first, all);
  }
  return count;
}

/// Where the memory of an image, or of one disjoint plane, is noted.
template <class AnImage>
auto& memory_of(AnImage& image, VkImageAspectFlags aspect) {
  if (!image.layout.disjoint || aspect < VK_IMAGE_ASPECT_PLANE_1_BIT) return image.data;
  return image.chroma[aspect == VK_IMAGE_ASPECT_PLANE_1_BIT ? 0 : 1];
}

std::uint64_t bytes_to_bind(const ImageLayout& layout, VkImageAspectFlags plane) {
  return layout.disjoint ? layout.bytes(plane) : layout.bytes();
}

void bind(Image& image, VkImageAspectFlags plane, const HostMemory& memory, VkDeviceSize offset) {
  const std::uint64_t needed = bytes_to_bind(image.layout, plane);
  if (offset > memory.size() || needed > memory.size() - offset) {
    refuse(VK_ERROR_UNKNOWN, "an image of {} bytes does not fit at offset {} of {} bytes", needed,
           offset, memory.size());
  }
  memory_of(image, plane) = memory.data() + offset;
}

}  // namespace

Image::Image(const VkImageCreateInfo& info) : layout(info) {
  if (const VkImageUsageFlags others = info.usage & ~image_uses; others != 0) {
    refuse(VK_ERROR_FEATURE_NOT_PRESENT, "images do not serve the usage {:#x}", others);
  }
  if (layout.planes.is_compressed() &&
      (info.usage & (VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT)) != 0) {
    refuse(VK_ERROR_FEATURE_NOT_PRESENT, "only copies can write the blocks of a compressed image");
  }
  if (layout.bytes() > raster::largest_image_bytes) {
    refuse(VK_ERROR_OUT_OF_DEVICE_MEMORY, "an image of {} bytes is over the limit of {}",
           layout.bytes(), raster::largest_image_bytes);
  }
}

VkImageSubresourceRange Image::resolve(VkImageSubresourceRange range) const {
  range.levelCount = count_within(range.baseMipLevel, range.levelCount, layout.levels, "levels");
  range.layerCount = count_within(range.baseArrayLayer, range.layerCount,
                                  layout.sides(range.baseMipLevel)[2], "layers");
  return range;
}

raster::Surface Image::surface(const VkImageSubresourceLayers& part) const {
  const VkImageSubresourceRange range =
      resolve({part.aspectMask, part.mipLevel, 1, part.baseArrayLayer,
               layout.volume ? VK_REMAINING_ARRAY_LAYERS : part.layerCount});
  const raster::Format& format = layout.planes.of(part.aspectMask);
  raster::Sides sides = layout.sides(part.aspectMask, part.mipLevel);
  sides[2] = range.layerCount * layout.samples;
  const std::size_t row = std::size_t{sides[0]} * format.bytes;
  return {format, address(part.aspectMask, part.mipLevel, part.baseArrayLayer), sides, row,
          row * sides[1]};
}

raster::Surface Image::region(const VkImageSubresourceLayers& part, VkOffset3D offset,
                              const raster::Sides& size) const {
  const raster::Surface whole = surface(part);
  const auto [across, down] = layout.planes.block;
  return whole.part({offset.x / static_cast<std::int32_t>(across),
                     offset.y / static_cast<std::int32_t>(down), offset.z},
                    {size[0], size[1], layout.volume ? size[2] : whole.sides[2]});
}

std::byte* Image::address(VkImageAspectFlags aspect, std::uint32_t level,
                          std::uint32_t layer) const {
  std::byte* const start = memory_of(*this, aspect);
  if (start == nullptr) refuse(VK_ERROR_UNKNOWN, "the image is bound to no memory");
  if (layout.planes.of(aspect).bytes == 0) {
    refuse(VK_ERROR_UNKNOWN, "the image's format lacks the aspect {:#x}", aspect);
  }
  return start + layout.offset(aspect, level, layer);
}

VkResult api::create_image(VkDevice, const VkImageCreateInfo* info, const VkAllocationCallbacks*,
                           VkImage* image) {
  return create(image, *info);
}

void api::destroy_image(VkDevice, VkImage image, const VkAllocationCallbacks*) { destroy(image); }

void api::get_device_image_memory_requirements(VkDevice,
                                               const VkDeviceImageMemoryRequirements* info,
                                               VkMemoryRequirements2* requirements) {
  state_requirements(bytes_to_bind(ImageLayout(*info->pCreateInfo), info->planeAspect),
                     *requirements);
}

void api::get_image_memory_requirements2(VkDevice, const VkImageMemoryRequirementsInfo2* info,
                                         VkMemoryRequirements2* requirements) {
  const auto* const plane = find_in<VkImagePlaneMemoryRequirementsInfo>(
      info->pNext, VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO);
  state_requirements(bytes_to_bind(from(info->image).layout,
                                   plane != nullptr ? plane->planeAspect : VK_IMAGE_ASPECT_NONE),
                     *requirements);
}

void api::get_image_memory_requirements(VkDevice, VkImage image,
                                        VkMemoryRequirements* requirements) {
  VkMemoryRequirements2 whole{};
  state_requirements(from(image).layout.bytes(), whole);
  *requirements = whole.memoryRequirements;
}

VkResult api::bind_image_memory(VkDevice, VkImage image, VkDeviceMemory memory,
                                VkDeviceSize offset) {
  bind(from(image), VK_IMAGE_ASPECT_NONE, from(memory).bytes, offset);
  return VK_SUCCESS;
}

void bind_to_memory(const VkBindImageMemoryInfo& info) {
  const auto* const plane = find_in<VkBindImagePlaneMemoryInfo>(
      info.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO);
  bind(from(info.image), plane != nullptr ? plane->planeAspect : VK_IMAGE_ASPECT_NONE,
       from(info.memory).bytes, info.memoryOffset);
}

void api::get_image_subresource_layout(VkDevice, VkImage image, const VkImageSubresource* part,
                                       VkSubresourceLayout* found) {
  const ImageLayout& layout = from(image).layout;
  const auto [aspect, level, layer] = *part;
  const auto [width, height, depth] = layout.sides(aspect, level);
  const VkDeviceSize row = VkDeviceSize{width} * layout.planes.of(aspect).bytes;
  const VkDeviceSize slice = row * height * layout.samples;
  *found = {.offset = layout.offset(aspect, level, layer),
            .size = layout.volume ? slice * depth : slice,
            .rowPitch = row,
            .arrayPitch = slice,
            .depthPitch = slice};
}

// No image is sparse.

void api::get_image_sparse_memory_requirements(VkDevice, VkImage, std::uint32_t* count,
                                               VkSparseImageMemoryRequirements*) {
  *count = 0;
}

void api::get_image_sparse_memory_requirements2(VkDevice,
                                                const VkImageSparseMemoryRequirementsInfo2*,
                                                std::uint32_t* count,
                                                VkSparseImageMemoryRequirements2*) {
  *count = 0;
}

void api::get_device_image_sparse_memory_requirements(VkDevice,
                                                      const VkDeviceImageMemoryRequirements*,
                                                      std::uint32_t* count,
                                                      VkSparseImageMemoryRequirements2*) {
  *count = 0;
}

}  // namespace wavekiln::driver
