// Every frame gets new semaphores and command buffers, so that none has to be waited for.
#include "driver/present/fixture.h"

namespace wavekiln::test {

Words pattern(VkExtent2D extent, std::uint32_t seed) {
  Words colours(extent.width * extent.height);
  for (std::uint32_t i = 0; i < colours.size(); ++i)
    colours[i] = ((i + seed * 1'000'003) * 0x9e3779b1) & 0xffffff;
  return colours;
}

Presenting::Presenting() {
  instance_extensions = {VK_KHR_SURFACE_EXTENSION_NAME, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME,
                         VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME};
  device_extensions = {VK_KHR_SWAPCHAIN_EXTENSION_NAME, VK_KHR_INCREMENTAL_PRESENT_EXTENSION_NAME,
                       VK_KHR_SWAPCHAIN_MUTABLE_FORMAT_EXTENSION_NAME};
}

VkSurfaceKHR Presenting::keep(VkSurfaceKHR surface) {
  cleanups.emplace_back([=, this] { vkDestroySurfaceKHR(instance, surface, nullptr); });
  return surface;
}

VkSurfaceKHR Presenting::headless_surface() {
  const VkHeadlessSurfaceCreateInfoEXT info{VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  check(vkCreateHeadlessSurfaceEXT(instance, &info, nullptr, &surface));
  return keep(surface);
}

VkSurfaceCapabilitiesKHR Presenting::capabilities(VkSurfaceKHR surface) {
  const VkPhysicalDeviceSurfaceInfo2KHR info{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR,
                                             nullptr, surface};
  VkSurfaceCapabilities2KHR found{VK_STRUCTURE_TYPE_SURFACE_CAPABILITIES_2_KHR};
  check(vkGetPhysicalDeviceSurfaceCapabilities2KHR(physical, &info, &found));
  return found.surfaceCapabilities;
}

std::vector<VkFormat> Presenting::formats(VkSurfaceKHR surface) {
  const VkPhysicalDeviceSurfaceInfo2KHR info{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SURFACE_INFO_2_KHR,
                                             nullptr, surface};
  std::uint32_t count = 0;
  check(vkGetPhysicalDeviceSurfaceFormats2KHR(physical, &info, &count, nullptr));
  std::vector<VkSurfaceFormat2KHR> found(count, {VK_STRUCTURE_TYPE_SURFACE_FORMAT_2_KHR});
  check(vkGetPhysicalDeviceSurfaceFormats2KHR(physical, &info, &count, found.data()));
  std::vector<VkFormat> plain;
  for (const VkSurfaceFormat2KHR& one : found) plain.push_back(one.surfaceFormat.format);
  return plain;
}

VkSwapchainCreateInfoKHR Presenting::chain_info(VkSurfaceKHR surface, VkExtent2D extent) {
  return {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
          .surface = surface,
          .minImageCount = capabilities(surface).minImageCount,
          .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
          .imageExtent = extent,
          .imageArrayLayers = 1,
          .imageUsage = VK_IMAGE_USAGE_TRANSFER_DST_BIT,
          .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
          .compositeAlpha = VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR,
          .presentMode = VK_PRESENT_MODE_IMMEDIATE_KHR};
}

Presenting::Chain Presenting::chain(const VkSwapchainCreateInfoKHR& info) {
  Chain made{make(vkCreateSwapchainKHR, vkDestroySwapchainKHR, info), info.imageExtent,
             info.imageFormat >= VK_FORMAT_B8G8R8A8_UNORM};
  std::uint32_t count = 0;
  check(vkGetSwapchainImagesKHR(device, made.handle, &count, nullptr));
  made.images.resize(count);
  check(vkGetSwapchainImagesKHR(device, made.handle, &count, made.images.data()));
  return made;
}

VkSemaphore Presenting::semaphore() {
  return make(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO});
}

Presenting::Frame Presenting::acquire(const Chain& from, std::uint64_t timeout) {
  Frame frame{.ready = semaphore()};
  frame.result =
      vkAcquireNextImageKHR(device, from.handle, timeout, frame.ready, nullptr, &frame.index);
  return frame;
}

void Presenting::draw(const Chain& in, Frame& frame, const Recording& work, VkImage image) {
  const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const auto move = [&](VkCommandBuffer commands, VkImageLayout from, VkImageLayout to) {
    const VkImageMemoryBarrier change{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .dstAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
        .oldLayout = from,
        .newLayout = to,
        .image = image != VK_NULL_HANDLE ? image : in.images.at(frame.index),
        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    vkCmdPipelineBarrier(commands, all, all, 0, 0, nullptr, 0, nullptr, 1, &change);
  };
  VkCommandBuffer recorded = record([&](VkCommandBuffer commands) {
    move(commands, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    work(commands);
    move(commands, VK_IMAGE_LAYOUT_GENERAL, VK_IMAGE_LAYOUT_PRESENT_SRC_KHR);
  });
  VkSemaphore drawn = semaphore();
  const VkSubmitInfo info{
      VK_STRUCTURE_TYPE_SUBMIT_INFO, nullptr, 1, &frame.ready, &all, 1, &recorded, 1, &drawn};
  check(vkQueueSubmit(queue, 1, &info, VK_NULL_HANDLE));
  frame.ready = drawn;
}

void Presenting::copy(const Chain& in, Frame& frame, Words colours, VkImage image) {
  for (std::uint32_t& colour : colours) {
    if (!in.blue_first) colour = (colour >> 16) | (colour & 0xff00) | ((colour & 0xff) << 16);
    colour |= 0x80000000;  // Alpha must not matter.
  }
  const Buffer source = buffer(colours);
  if (image == VK_NULL_HANDLE) image = in.images.at(frame.index);
  const VkBufferImageCopy all{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                              .imageExtent = {in.extent.width, in.extent.height, 1}};
  const auto work = [&](VkCommandBuffer commands) {
    vkCmdCopyBufferToImage(commands, source.handle, image, VK_IMAGE_LAYOUT_GENERAL, 1, &all);
  };
  draw(in, frame, work, image);
}

VkResult Presenting::present(const Chain& of, const Frame& frame, const void* more) {
  const VkPresentInfoKHR info{
      VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, more, 1, &frame.ready, 1, &of.handle, &frame.index};
  return vkQueuePresentKHR(queue, &info);
}

VkResult Presenting::show(const Chain& in, const Words& colours, const void* more) {
  Frame frame = acquire(in);
  if (frame.result < 0) return frame.result;
  copy(in, frame, colours);
  const VkResult presented = present(in, frame, more);
  return frame.result != VK_SUCCESS ? frame.result : presented;
}

VkResult Presenting::show_while(VkResult result, const Chain& in) {
  for (std::uint32_t i = 0; i < 100; ++i) {
    if (const VkResult got = show(in, pattern(in.extent, i)); got != result) return got;
  }
  return result;
}

}  // namespace wavekiln::test
