// A device that can present, and short ways to draw and present a frame.
#pragma once

#include "driver/harness.h"

namespace wavekiln::test {

/// Rows of 0xRRGGBB in which no two pixels are alike, nor like those of another `seed`.
Words pattern(VkExtent2D extent, std::uint32_t seed);

class Presenting : public Driver {
 protected:
  struct Chain {
    VkSwapchainKHR handle = VK_NULL_HANDLE;
    VkExtent2D extent{};
    bool blue_first = true;
    std::vector<VkImage> images;
  };

  /// An acquired image, and the semaphore that its next use has to wait for.
  struct Frame {
    VkResult result = VK_SUCCESS;
    std::uint32_t index = 0;
    VkSemaphore ready = VK_NULL_HANDLE;
  };

  Presenting();

  /// Destroys it at the end.
  VkSurfaceKHR keep(VkSurfaceKHR surface);
  VkSurfaceKHR headless_surface();
  VkSurfaceCapabilitiesKHR capabilities(VkSurfaceKHR surface);
  std::vector<VkFormat> formats(VkSurfaceKHR surface);

  /// Two images of `B8G8R8A8_UNORM`, presented immediately.
  VkSwapchainCreateInfoKHR chain_info(VkSurfaceKHR surface, VkExtent2D extent);
  Chain chain(const VkSwapchainCreateInfoKHR& info);

  VkSemaphore semaphore();
  Frame acquire(const Chain& from, std::uint64_t timeout = UINT64_MAX);
  /// Submits `work` while the image is in the general layout. `image` may stand in for its own.
  void draw(const Chain& in, Frame& frame, const Recording& work, VkImage image = VK_NULL_HANDLE);
  void copy(const Chain& in, Frame& frame, Words colours, VkImage image = VK_NULL_HANDLE);
  VkResult present(const Chain& of, const Frame& frame, const void* more = nullptr);
  /// All three steps. Gives the first result that is not success.
  VkResult show(const Chain& in, const Words& colours, const void* more = nullptr);
  /// Shows frames until one of them does not give `result`, or for a hundred.
  VkResult show_while(VkResult result, const Chain& in);
};

}  // namespace wavekiln::test
