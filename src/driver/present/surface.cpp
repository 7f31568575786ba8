// The questions about a surface. The window system is asked afresh for each.
#include "driver/present/surface.h"

#include "driver/call.h"
#include "driver/image/formats.h"

namespace wavekiln::driver {
namespace {

constexpr VkImageUsageFlags colour_uses =
    VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT | VK_IMAGE_USAGE_SAMPLED_BIT |
    VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
    VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;

constexpr VkPresentModeKHR present_modes[] = {
    VK_PRESENT_MODE_IMMEDIATE_KHR, VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_FIFO_KHR};

WindowSystem::Traits traits_of(VkSurfaceKHR surface) { return from(surface).system->traits(); }

}  // namespace

void api::destroy_surface_khr(VkInstance, VkSurfaceKHR surface, const VkAllocationCallbacks*) {
  destroy(surface);
}

VkResult api::get_physical_device_surface_support_khr(VkPhysicalDevice, std::uint32_t,
                                                      VkSurfaceKHR surface, VkBool32* supported) {
  *supported = traits_of(surface).formats.empty() ? VK_FALSE : VK_TRUE;
  return VK_SUCCESS;
}

VkResult api::get_physical_device_surface_capabilities_khr(VkPhysicalDevice, VkSurfaceKHR surface,
                                                           VkSurfaceCapabilitiesKHR* capabilities) {
  const WindowSystem::Traits traits = traits_of(surface);
  const bool any = traits.extent.width == any_extent.width;
  const VkCompositeAlphaFlagsKHR alpha = traits.has_alpha
                                             ? VK_COMPOSITE_ALPHA_PRE_MULTIPLIED_BIT_KHR
                                             : VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR;
  *capabilities = {
      .minImageCount = 2,
      .currentExtent = traits.extent,
      .minImageExtent = any ? VkExtent2D{1, 1} : traits.extent,
      .maxImageExtent = any ? VkExtent2D{longest_image_side, longest_image_side} : traits.extent,
      .maxImageArrayLayers = 1,
      .supportedTransforms = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
      .currentTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
      .supportedCompositeAlpha = alpha | VK_COMPOSITE_ALPHA_INHERIT_BIT_KHR,
      .supportedUsageFlags = image_uses & colour_uses};
  return VK_SUCCESS;
}

VkResult api::get_physical_device_surface_capabilities2_khr(
    VkPhysicalDevice device, const VkPhysicalDeviceSurfaceInfo2KHR* info,
    VkSurfaceCapabilities2KHR* capabilities) {
  return get_physical_device_surface_capabilities_khr(device, info->surface,
                                                      &capabilities->surfaceCapabilities);
}

VkResult api::get_physical_device_surface_formats_khr(VkPhysicalDevice, VkSurfaceKHR surface,
                                                      std::uint32_t* count,
                                                      VkSurfaceFormatKHR* formats) {
  return answer(traits_of(surface).formats, count, formats);
}

VkResult api::get_physical_device_surface_formats2_khr(VkPhysicalDevice,
                                                       const VkPhysicalDeviceSurfaceInfo2KHR* info,
                                                       std::uint32_t* count,
                                                       VkSurfaceFormat2KHR* formats) {
  const auto offered = traits_of(info->surface).formats;
  return answer(offered.size(), count, formats, [&](std::size_t i, VkSurfaceFormat2KHR& format) {
    format.surfaceFormat = offered[i];
  });
}

VkResult api::get_physical_device_surface_present_modes_khr(VkPhysicalDevice, VkSurfaceKHR,
                                                            std::uint32_t* count,
                                                            VkPresentModeKHR* modes) {
  return answer<VkPresentModeKHR>(present_modes, count, modes);
}

// A group has one device, which presents its own images.

VkResult api::get_physical_device_present_rectangles_khr(VkPhysicalDevice device,
                                                         VkSurfaceKHR surface, std::uint32_t* count,
                                                         VkRect2D* rectangles) {
  VkSurfaceCapabilitiesKHR capabilities{};
  try {
    get_physical_device_surface_capabilities_khr(device, surface, &capabilities);
  } catch (const Refusal&) {
    return answer<VkRect2D>({}, count, rectangles);  // This command has no code for a lost surface.
  }
  const VkRect2D whole{{}, capabilities.maxImageExtent};
  return answer<VkRect2D>({&whole, 1}, count, rectangles);
}

VkResult api::get_device_group_present_capabilities_khr(
    VkDevice, VkDeviceGroupPresentCapabilitiesKHR* capabilities) {
  *capabilities = {
      capabilities->sType, capabilities->pNext, {1}, VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR};
  return VK_SUCCESS;
}

VkResult api::get_device_group_surface_present_modes_khr(VkDevice, VkSurfaceKHR,
                                                         VkDeviceGroupPresentModeFlagsKHR* modes) {
  *modes = VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR;
  return VK_SUCCESS;
}

}  // namespace wavekiln::driver
