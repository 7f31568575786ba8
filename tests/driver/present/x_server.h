// An Xvfb of a test's own, and a client that makes windows on it and reads them.
#pragma once

#include <sys/types.h>
#include <vulkan/vulkan_core.h>
#include <xcb/xcb.h>

#include <string>
#include <vector>

namespace wavekiln::test {

class XServer {
 public:
  /// `options` are Xvfb's.
  explicit XServer(const std::vector<std::string>& options = {});
  XServer(const XServer&) = delete;
  XServer& operator=(const XServer&) = delete;
  ~XServer();

  void stop();
  /// Whether the server has mapped the memory of a swapchain.
  [[nodiscard]] bool shares_memory() const;

  /// Mapped, in the screen's corner, above all others.
  [[nodiscard]] xcb_window_t window(VkExtent2D extent) const;
  void resize(xcb_window_t window, VkExtent2D extent) const;
  void destroy(xcb_window_t window) const;
  /// Rows of 0xRRGGBB from the window's corner.
  [[nodiscard]] std::vector<std::uint32_t> colours(xcb_window_t window, VkExtent2D extent) const;
  /// Waits a while for them to be so.
  [[nodiscard]] bool comes_to_show(xcb_window_t window, VkExtent2D extent,
                                   const std::vector<std::uint32_t>& expected) const;

  std::string display;
  xcb_connection_t* connection = nullptr;
  const xcb_screen_t* screen = nullptr;

 private:
  void finish(xcb_void_cookie_t request) const;

  pid_t process_ = 0;
};

}  // namespace wavekiln::test
