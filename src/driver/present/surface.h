// A surface, and what a window system has to provide for one. Whatever finds that the window or its
// connection is gone refuses with `VK_ERROR_SURFACE_LOST_KHR`.
#pragma once

#include <mutex>
#include <span>

#include "driver/object.h"
#include "driver/picture.h"

namespace wavekiln::driver {

/// A surface's extent when its swapchain decides that.
inline constexpr VkExtent2D any_extent{UINT32_MAX, UINT32_MAX};

inline constexpr VkSurfaceFormatKHR surface_formats[] = {{VK_FORMAT_B8G8R8A8_UNORM},
                                                         {VK_FORMAT_B8G8R8A8_SRGB},
                                                         {VK_FORMAT_R8G8B8A8_UNORM},
                                                         {VK_FORMAT_R8G8B8A8_SRGB}};
inline constexpr auto blue_first_formats = std::span(surface_formats).first<2>();
inline constexpr auto red_first_formats = std::span(surface_formats).last<2>();

/// The memory of one swapchain's images, and their way to the window.
class Screen {
 public:
  virtual ~Screen() = default;

  /// It lasts as long as the screen does.
  virtual std::byte* allocate(std::size_t bytes) = 0;
  /// Shows at least the `changed` part of a picture that starts at one of those allocations. When
  /// it returns the window's extent, the pixels are no longer needed.
  virtual VkExtent2D show(const Picture& picture, const VkRect2D& changed) = 0;
};

class WindowSystem {
 public:
  struct Traits {
    VkExtent2D extent = any_extent;
    std::span<const VkSurfaceFormatKHR> formats;  ///< None, if nothing can be presented.
    bool has_alpha = false;
    bool is_seen = true;  ///< If not, there is no reason to pace frames.
  };

  virtual ~WindowSystem() = default;
  [[nodiscard]] virtual Traits traits() const = 0;
  [[nodiscard]] virtual std::unique_ptr<Screen> open_screen() const = 0;
};

/// The driver makes its own, so it never sees the loader's `VkIcdSurfaceBase`.
struct Surface : Object {
  explicit Surface(std::unique_ptr<WindowSystem> own) : system(std::move(own)) {}

  const std::unique_ptr<WindowSystem> system;
  /// Held while a frame is shown. A retired swapchain must not paint over its successor.
  std::mutex mutex;
  std::uint64_t newest_shown = 0;  ///< A swapchain's number.
};
WK_HANDLE(VkSurfaceKHR, Surface);

}  // namespace wavekiln::driver
