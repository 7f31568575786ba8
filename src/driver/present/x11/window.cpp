// Surfaces for X windows. Xlib's go through the XCB connection beneath the display.
#include <algorithm>
#include <functional>

#include "driver/present/x11/connection.h"
#include "driver/present/x11/screen.h"

namespace wavekiln::driver {
namespace {

using x11::xcb;

/// Only those whose pixels are an image's texels as they stand.
std::span<const VkSurfaceFormatKHR> formats_for(const xcb_setup_t& setup, std::uint8_t depth,
                                                const xcb_visualtype_t& visual) {
  const std::span layouts(xcb().setup_pixmap_formats(&setup),
                          xcb().setup_pixmap_formats_length(&setup));
  const bool fits = std::ranges::any_of(layouts, [&](const xcb_format_t& layout) {
    return layout.depth == depth && layout.bits_per_pixel == 8 * pixel_bytes;
  });
  if (!fits || setup.image_byte_order != XCB_IMAGE_ORDER_LSB_FIRST || visual.green_mask != 0xff00)
    return {};
  if (visual.blue_mask == 0xff && visual.red_mask == 0xff0000) return blue_first_formats;
  if (visual.red_mask == 0xff && visual.blue_mask == 0xff0000) return red_first_formats;
  return {};
}

WindowSystem::Traits traits_of(xcb_connection_t* connection, xcb_visualid_t id) {
  const xcb_setup_t* setup = xcb().get_setup(connection);
  if (setup == nullptr) return {};
  for (auto screen = xcb().setup_roots_iterator(setup); screen.rem > 0;
       xcb().screen_next(&screen)) {
    for (auto group = xcb().screen_allowed_depths_iterator(screen.data); group.rem > 0;
         xcb().depth_next(&group)) {
      const std::span visuals(xcb().depth_visuals(group.data),
                              xcb().depth_visuals_length(group.data));
      const auto found = std::ranges::find(visuals, id, &xcb_visualtype_t::visual_id);
      const std::uint8_t depth = group.data->depth;
      if (found != visuals.end())
        return {.formats = formats_for(*setup, depth, *found), .has_alpha = depth == 32};
    }
  }
  return {};
}

class XWindow : public WindowSystem {
 public:
  /// Nothing is loaded or asked yet: the loader makes a surface in every driver, and one that
  /// failed would fail it for all.
  XWindow(std::function<xcb_connection_t*()> connection, xcb_window_t window)
      : connection_(std::move(connection)), window_(window) {}

  [[nodiscard]] Traits traits() const override {
    xcb_connection_t* connection = connection_();
    const x11::Talk talk(connection);
    // Some programs ask at every frame, so the visual, which cannot change, is asked for once.
    if (visual_ == XCB_NONE) {
      const auto asked = xcb().get_window_attributes(connection, window_);
      visual_ = talk.reply(xcb().get_window_attributes_reply, asked)->visual;
    }
    Traits traits = traits_of(connection, visual_);
    traits.extent = talk.extent_of(window_);
    return traits;
  }

  [[nodiscard]] std::unique_ptr<Screen> open_screen() const override {
    return x11::open_screen(connection_(), window_);
  }

 private:
  std::function<xcb_connection_t*()> connection_;
  xcb_window_t window_;
  mutable std::atomic<xcb_visualid_t> visual_ = XCB_NONE;
};

}  // namespace

VkResult api::create_xcb_surface_khr(VkInstance, const VkXcbSurfaceCreateInfoKHR* info,
                                     const VkAllocationCallbacks*, VkSurfaceKHR* surface) {
  const auto connection = [given = info->connection] { return given; };
  return create(surface, std::make_unique<XWindow>(connection, info->window));
}

VkResult api::create_xlib_surface_khr(VkInstance, const VkXlibSurfaceCreateInfoKHR* info,
                                      const VkAllocationCallbacks*, VkSurfaceKHR* surface) {
  const auto connection = [display = info->dpy] { return x11::connection_of(display); };
  return create(surface, std::make_unique<XWindow>(connection, info->window));
}

VkBool32 api::get_physical_device_xcb_presentation_support_khr(VkPhysicalDevice, std::uint32_t,
                                                               xcb_connection_t* connection,
                                                               xcb_visualid_t visual) {
  return traits_of(connection, visual).formats.empty() ? VK_FALSE : VK_TRUE;
}

VkBool32 api::get_physical_device_xlib_presentation_support_khr(VkPhysicalDevice device,
                                                                std::uint32_t family,
                                                                Display* display, VisualID visual) {
  return get_physical_device_xcb_presentation_support_khr(device, family,
                                                          x11::connection_of(display), visual);
}

}  // namespace wavekiln::driver
