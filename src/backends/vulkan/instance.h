// The Vulkan loader, opened at run time, and the instance made with it.
#pragma once

#define VK_NO_PROTOTYPES
#include <vulkan/vulkan_core.h>

#include <string_view>
#include <vector>

#include "hal/device.h"

#define WK_VULKAN_INSTANCE_FUNCTIONS(X)                                 \
  X(vkDestroyInstance)                                                  \
  X(vkEnumeratePhysicalDevices)                                         \
  X(vkEnumerateDeviceExtensionProperties)                               \
  X(vkGetPhysicalDeviceProperties)                                      \
  X(vkGetPhysicalDeviceProperties2)                                     \
  X(vkGetPhysicalDeviceFeatures2)                                       \
  X(vkGetPhysicalDeviceMemoryProperties)                                \
  X(vkGetPhysicalDeviceQueueFamilyProperties)                           \
  X(vkGetPhysicalDeviceFormatProperties)                                \
  X(vkGetPhysicalDeviceImageFormatProperties)                           \
  X(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)                  \
  X(vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV) \
  X(vkCreateDevice)                                                     \
  X(vkGetDeviceProcAddr)

#define WK_VULKAN_DECLARE(name) PFN_##name name = nullptr;

namespace wavekiln::vulkan {

/// Throws unless `result` is a success: `out_of_memory`, `device_lost` or `device_failure`.
void check(VkResult result, std::string_view call);

/// All that a function of the form `f(arguments..., &count, items)` lists.
template <class T, class Function, class... Args>
std::vector<T> enumerate(std::string_view call, Function function, Args... arguments) {
  std::vector<T> items;
  for (VkResult result = VK_INCOMPLETE; result == VK_INCOMPLETE;) {
    std::uint32_t count = 0;
    check(function(arguments..., &count, nullptr), call);
    items.resize(count);
    result = function(arguments..., &count, items.data());
    check(result, call);
    items.resize(count);
  }
  return items;
}

bool has_extension(const std::vector<VkExtensionProperties>& offered, std::string_view name);

class Instance : public hal::Resource {
 public:
  /// Throws `unavailable`, with the reason and the remedy.
  Instance();
  ~Instance() override;

  /// Throws `unavailable` rather than give none.
  [[nodiscard]] std::vector<VkPhysicalDevice> physical_devices() const;

  WK_VULKAN_INSTANCE_FUNCTIONS(WK_VULKAN_DECLARE)

 private:
  VkInstance handle_ = VK_NULL_HANDLE;
};

}  // namespace wavekiln::vulkan
