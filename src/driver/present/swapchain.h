// A swapchain. An image is free, then the application's, then in a queue, then with the presenter.
#pragma once

#include <deque>

#include "driver/device.h"
#include "driver/image/image.h"
#include "driver/present/presenter.h"
#include "driver/present/surface.h"

namespace wavekiln::driver {

class Swapchain : public Object {
 public:
  Swapchain(Device& device, const VkSwapchainCreateInfoKHR& info);
  /// Waits for its frames that are still in a queue.
  ~Swapchain();

  /// No image can be acquired any more. Those that were may still be presented.
  void retire();
  VkResult acquire(const VkAcquireNextImageInfoKHR& info, std::uint32_t& index);
  /// Calls for one `present`, and gives what is known of the surface so far.
  VkResult expect_present();
  /// On a queue's thread, once the image is drawn.
  void present(const Presenter::Frame& frame);

  const VkExtent2D extent;
  std::deque<Image> images;

 private:
  [[nodiscard]] Picture picture_of(std::uint32_t image) const;
  void show(const Presenter::Frame& frame);

  Device& device_;
  Surface& surface_;
  const std::uint64_t number_;  ///< Counts the process's swapchains from 1.
  bool blue_first_ = false;
  std::unique_ptr<Screen> screen_;

  // Under the device's monitor.
  std::vector<std::uint32_t> free_;  ///< Oldest first. It has held them all, so it never allocates.
  std::size_t in_queues_ = 0;
  VkResult state_ = VK_SUCCESS;  ///< An error is final.
  bool retired_ = false;

  std::optional<Presenter> presenter_;  ///< Last, since its thread uses all the rest.
};
WK_HANDLE(VkSwapchainKHR, Swapchain);

}  // namespace wavekiln::driver
