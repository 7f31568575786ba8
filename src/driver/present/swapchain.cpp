// Making swapchains, acquiring and presenting. An image is acquired only once it is wholly free, so
// the semaphore and the fence are signalled at once.
#include "driver/present/swapchain.h"

#include "driver/frame_files.h"
#include "driver/synchronization.h"
#include "support/host.h"
#include "support/parse_number.h"

namespace wavekiln::driver {
namespace {

constexpr std::uint32_t usual_refresh_rate = 60;

std::atomic<std::uint64_t> swapchains_made = 0;

Presenter::Clock::duration period_of(VkPresentModeKHR mode, bool is_seen) {
  std::optional<std::uint32_t> rate = is_seen ? usual_refresh_rate : 0;
  if (const auto given = environment("WAVEKILN_REFRESH_HZ")) {
    rate = parse_number<std::uint32_t>(*given);
    if (!rate) {
      refuse(VK_ERROR_INITIALIZATION_FAILED,
             "WAVEKILN_REFRESH_HZ is \"{}\"; it takes a whole number, or 0 for no pacing", *given);
    }
  }
  if (mode == VK_PRESENT_MODE_IMMEDIATE_KHR || *rate == 0) return {};
  return Presenter::Clock::duration(std::chrono::seconds(1)) / *rate;
}

VkImageCreateInfo image_info(const VkSwapchainCreateInfoKHR& info) {
  const bool is_mutable = (info.flags & VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR) != 0;
  const VkImageCreateFlags flags =
      VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
  return {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
          .flags = is_mutable ? flags : 0,
          .imageType = VK_IMAGE_TYPE_2D,
          .format = info.imageFormat,
          .extent = {info.imageExtent.width, info.imageExtent.height, 1},
          .mipLevels = 1,
          .arrayLayers = 1,
          .samples = VK_SAMPLE_COUNT_1_BIT,
          .usage = info.imageUsage};
}

/// What the application says has changed in an image, as one rectangle within it.
VkRect2D changed_in(const VkPresentInfoKHR& info, std::uint32_t place, VkExtent2D whole) {
  const auto* given =
      find_in<VkPresentRegionsKHR>(info.pNext, VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR);
  if (given == nullptr || given->pRegions == nullptr) return {{}, whole};
  const auto [count, rectangles] = given->pRegions[place];
  if (count == 0 || rectangles == nullptr) return {{}, whole};
  const auto fits = [](std::int32_t first, std::uint32_t length, std::uint32_t side) {
    return first >= 0 && std::int64_t{first} + length <= side;
  };
  VkRect2D changed{};
  for (const auto& [offset, extent, layer] : std::span(rectangles, count)) {
    if (!fits(offset.x, extent.width, whole.width) || !fits(offset.y, extent.height, whole.height))
      return {{}, whole};
    changed = bounds_of(changed, {offset, extent});
  }
  return changed;
}

/// Of several swapchains' results, Vulkan wants the gravest.
VkResult graver(VkResult one, VkResult other) {
  constexpr std::array order{VK_SUCCESS, VK_SUBOPTIMAL_KHR, VK_ERROR_OUT_OF_DATE_KHR,
                             VK_ERROR_SURFACE_LOST_KHR};
  return std::ranges::find(order, one) < std::ranges::find(order, other) ? other : one;
}

}  // namespace

Swapchain::Swapchain(Device& device, const VkSwapchainCreateInfoKHR& info)
    : extent(info.imageExtent),
      device_(device),
      surface_(from(info.surface)),
      number_(++swapchains_made) {
  const WindowSystem::Traits traits = surface_.system->traits();
  const auto is_among = [&](std::span<const VkSurfaceFormatKHR> formats) {
    return std::ranges::count(formats, info.imageFormat, &VkSurfaceFormatKHR::format) != 0;
  };
  if (!is_among(traits.formats)) {
    refuse(VK_ERROR_INITIALIZATION_FAILED, "format {} is not among the surface's",
           static_cast<int>(info.imageFormat));
  }
  blue_first_ = is_among(blue_first_formats);
  const auto period = period_of(info.presentMode, traits.is_seen);

  screen_ = surface_.system->open_screen();
  for (std::uint32_t i = 0; i < info.minImageCount; ++i) {
    Image& image = images.emplace_back(image_info(info));
    VkMemoryRequirements needs{};
    api::get_image_memory_requirements(nullptr, handle_of<VkImage>(image), &needs);
    // The system may grant more than it has, and end the process when that is touched.
    if (needs.size > host_info().memory_bytes / info.minImageCount) {
      refuse(VK_ERROR_OUT_OF_DEVICE_MEMORY, "{} images of {} bytes are more than the host has",
             info.minImageCount, needs.size);
    }
    image.data = screen_->allocate(needs.size);
    free_.push_back(i);
  }
  presenter_.emplace(period, info.presentMode == VK_PRESENT_MODE_MAILBOX_KHR,
                     [this](const Presenter::Frame& frame) { show(frame); });
}

Swapchain::~Swapchain() {
  device_.monitor.wait([&] { return in_queues_ == 0; });
}

void Swapchain::retire() {
  device_.monitor.change([&] { retired_ = true; });
}

VkResult Swapchain::acquire(const VkAcquireNextImageInfoKHR& info, std::uint32_t& index) {
  VkResult result = VK_SUCCESS;
  const auto take = [&] {
    result = retired_ ? graver(state_, VK_ERROR_OUT_OF_DATE_KHR) : state_;
    if (result < 0) return true;
    if (free_.empty()) return false;
    index = free_.front();
    free_.erase(free_.begin());
    return true;
  };
  Monitor& monitor = device_.monitor;
  const VkResult waited = info.timeout == 0 ? monitor.poll(take) : monitor.wait(take, info.timeout);
  if (waited != VK_SUCCESS) return waited;
  if (result < 0) return result;
  monitor.change([&] {
    if (info.semaphore != VK_NULL_HANDLE) from(info.semaphore).value = 1;
    if (info.fence != VK_NULL_HANDLE) from(info.fence).is_set = true;
  });
  return result;
}

VkResult Swapchain::expect_present() {
  VkResult result = VK_ERROR_DEVICE_LOST;
  device_.monitor.poll([&] {
    ++in_queues_;
    result = state_;
    return true;
  });
  return result;
}

void Swapchain::present(const Presenter::Frame& frame) {
  if (device_.frame_files) device_.frame_files->save(picture_of(frame.image), number_);
  const std::optional<Presenter::Frame> replaced = presenter_->add(frame);
  device_.monitor.change([&] {
    if (replaced) free_.push_back(replaced->image);
    --in_queues_;
  });
}

Picture Swapchain::picture_of(std::uint32_t image) const {
  const raster::Surface texels = images.at(image).surface({VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1});
  return {texels.first, extent, texels.row_bytes, blue_first_};
}

void Swapchain::show(const Presenter::Frame& frame) {
  // Only this thread writes the state, so it may read it without the monitor.
  VkResult state = state_;
  try {
    const std::scoped_lock lock(surface_.mutex);
    if (surface_.newest_shown > number_) state = graver(state, VK_ERROR_OUT_OF_DATE_KHR);
    if (state >= 0) {
      surface_.newest_shown = number_;
      const auto [width, height] = screen_->show(picture_of(frame.image), frame.changed);
      state = width == extent.width && height == extent.height ? VK_SUCCESS : VK_SUBOPTIMAL_KHR;
    }
  } catch (...) {
    state = failed("vkQueuePresentKHR");
  }
  device_.monitor.change([&] {
    state_ = state;
    free_.push_back(frame.image);
  });
}

VkResult api::create_swapchain_khr(VkDevice device, const VkSwapchainCreateInfoKHR* info,
                                   const VkAllocationCallbacks*, VkSwapchainKHR* swapchain) {
  // Even if no new one comes of it.
  if (info->oldSwapchain != VK_NULL_HANDLE) from(info->oldSwapchain).retire();
  return create(swapchain, from(device), *info);
}

void api::destroy_swapchain_khr(VkDevice, VkSwapchainKHR swapchain, const VkAllocationCallbacks*) {
  destroy(swapchain);
}

VkResult api::get_swapchain_images_khr(VkDevice, VkSwapchainKHR swapchain, std::uint32_t* count,
                                       VkImage* images) {
  std::deque<Image>& own = from(swapchain).images;
  return answer(own.size(), count, images,
                [&](std::size_t i, VkImage& image) { image = handle_of<VkImage>(own[i]); });
}

VkResult api::bind_image_memory2(VkDevice, std::uint32_t count,
                                 const VkBindImageMemoryInfo* infos) {
  for (const VkBindImageMemoryInfo& info : std::span(infos, count)) {
    const auto* shared = find_in<VkBindImageMemorySwapchainInfoKHR>(
        info.pNext, VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR);
    if (shared != nullptr && shared->swapchain != VK_NULL_HANDLE) {
      from(info.image).data = from(shared->swapchain).images.at(shared->imageIndex).data;
    } else {
      bind_to_memory(info);
    }
  }
  return VK_SUCCESS;
}

VkResult api::acquire_next_image2_khr(VkDevice, const VkAcquireNextImageInfoKHR* info,
                                      std::uint32_t* index) {
  return from(info->swapchain).acquire(*info, *index);
}

VkResult api::acquire_next_image_khr(VkDevice device, VkSwapchainKHR swapchain,
                                     std::uint64_t timeout, VkSemaphore semaphore, VkFence fence,
                                     std::uint32_t* index) {
  const VkAcquireNextImageInfoKHR info{
      .swapchain = swapchain, .timeout = timeout, .semaphore = semaphore, .fence = fence};
  return acquire_next_image2_khr(device, &info, index);
}

VkResult api::queue_present_khr(VkQueue queue, const VkPresentInfoKHR* info) {
  // Whatever has become of a surface, the semaphores are waited for and the image is given back.
  std::vector<Queue::Batch> batches(info->swapchainCount);
  for (VkSemaphore semaphore : std::span(info->pWaitSemaphores, info->waitSemaphoreCount))
    batches.at(0).waits.push_back({.semaphore = semaphore});
  for (std::uint32_t i = 0; i < info->swapchainCount; ++i) {
    Swapchain& swapchain = from(info->pSwapchains[i]);
    const Presenter::Frame frame{info->pImageIndices[i], changed_in(*info, i, swapchain.extent)};
    if (frame.image >= swapchain.images.size()) {
      refuse(VK_ERROR_UNKNOWN, "image {} is not among the swapchain's {}", frame.image,
             swapchain.images.size());
    }
    batches[i].present = [&swapchain, frame] { swapchain.present(frame); };
  }
  VkResult gravest = VK_SUCCESS;
  for (std::uint32_t i = 0; i < info->swapchainCount; ++i) {
    const VkResult result = from(info->pSwapchains[i]).expect_present();
    if (info->pResults != nullptr) info->pResults[i] = result;
    gravest = graver(gravest, result);
  }
  try {
    return graver(gravest, from(queue).submit(std::move(batches), VK_NULL_HANDLE));
  } catch (...) {
    failed("the device is lost");
    from(queue).monitor.lose_device();  // Or the swapchains would wait for these frames for ever.
    return VK_ERROR_DEVICE_LOST;
  }
}

}  // namespace wavekiln::driver
