// Making images, and the questions about their memory.
#include "driver/image/image.h"

#include "driver/call.h"
#include "driver/memory.h"
#include "driver/present/swapchain.h"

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

}  // namespace

Image::Image(const VkImageCreateInfo& info) : layout(info) {
  if (const VkImageUsageFlags others = info.usage & ~image_uses; others != 0) {
    refuse(VK_ERROR_FEATURE_NOT_PRESENT,
           "images serve only transfers, sampling and storage, and not the usage {:#x}", others);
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
  raster::Sides sides = layout.sides(part.mipLevel);
  sides[2] = range.layerCount * layout.samples;
  const std::size_t row = std::size_t{sides[0]} * format.bytes;
  return {format, address(part.aspectMask, part.mipLevel, part.baseArrayLayer), sides, row,
          row * sides[1]};
}

std::byte* Image::address(VkImageAspectFlags aspect, std::uint32_t level,
                          std::uint32_t layer) const {
  if (data == nullptr) refuse(VK_ERROR_UNKNOWN, "the image is bound to no memory");
  if (layout.planes.of(aspect).bytes == 0) {
    refuse(VK_ERROR_UNKNOWN, "the image's format lacks the aspect {:#x}", aspect);
  }
  return data + layout.offset(aspect, level, layer);
}

VkResult api::create_image(VkDevice, const VkImageCreateInfo* info, const VkAllocationCallbacks*,
                           VkImage* image) {
  return create(image, *info);
}

void api::destroy_image(VkDevice, VkImage image, const VkAllocationCallbacks*) { destroy(image); }

void api::get_device_image_memory_requirements(VkDevice,
                                               const VkDeviceImageMemoryRequirements* info,
                                               VkMemoryRequirements2* requirements) {
  state_requirements(ImageLayout(*info->pCreateInfo).bytes(), *requirements);
}

void api::get_image_memory_requirements2(VkDevice, const VkImageMemoryRequirementsInfo2* info,
                                         VkMemoryRequirements2* requirements) {
  state_requirements(from(info->image).layout.bytes(), *requirements);
}

void api::get_image_memory_requirements(VkDevice, VkImage image,
                                        VkMemoryRequirements* requirements) {
  VkMemoryRequirements2 whole{};
  state_requirements(from(image).layout.bytes(), whole);
  *requirements = whole.memoryRequirements;
}

VkResult api::bind_image_memory(VkDevice, VkImage image, VkDeviceMemory memory,
                                VkDeviceSize offset) {
  const HostMemory& bytes = from(memory).bytes;
  const std::uint64_t needed = from(image).layout.bytes();
  if (offset > bytes.size() || needed > bytes.size() - offset) {
    refuse(VK_ERROR_UNKNOWN, "an image of {} bytes does not fit at offset {} of {} bytes", needed,
           offset, bytes.size());
  }
  from(image).data = bytes.data() + offset;
  return VK_SUCCESS;
}

VkResult api::bind_image_memory2(VkDevice device, std::uint32_t count,
                                 const VkBindImageMemoryInfo* infos) {
  for (const VkBindImageMemoryInfo& info : std::span(infos, count)) {
    const auto* shared = find_in<VkBindImageMemorySwapchainInfoKHR>(
        info.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR);
    if (shared != nullptr && shared->swapchain != VK_NULL_HANDLE) {
      from(info.image).data = from(shared->swapchain).images.at(shared->imageIndex).data;
    } else {
      bind_image_memory(device, info.image, info.memory, info.memoryOffset);
    }
  }
  return VK_SUCCESS;
}

void api::get_image_subresource_layout(VkDevice, VkImage image, const VkImageSubresource* part,
                                       VkSubresourceLayout* found) {
  const ImageLayout& layout = from(image).layout;
  const auto [aspect, level, layer] = *part;
  const auto [width, height, depth] = layout.sides(level);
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
