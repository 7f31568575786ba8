// Presenting to X windows, whose pixels are read back from the server.
#include <array>
#include <utility>

#include "driver/present/fixture.h"
#include "driver/present/x_server.h"
#include "scratch.h"

// After GoogleTest, whose names Xlib's macros would spoil.
#include <X11/Xlib.h>
#include <vulkan/vulkan_xcb.h>
#include <vulkan/vulkan_xlib.h>

namespace wavekiln::test {
namespace {

/// The parameter says whether the server has MIT-SHM.
class X11 : public Presenting, public testing::WithParamInterface<bool> {
 protected:
  X11() {
    instance_extensions.push_back(VK_KHR_XCB_SURFACE_EXTENSION_NAME);
    instance_extensions.push_back(VK_KHR_XLIB_SURFACE_EXTENSION_NAME);
  }

  VkSurfaceKHR surface_of(xcb_window_t id) {
    const VkXcbSurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_XCB_SURFACE_CREATE_INFO_KHR, nullptr, 0,
                                         server.connection, id};
    VkSurfaceKHR made = VK_NULL_HANDLE;
    check(vkCreateXcbSurfaceKHR(instance, &info, nullptr, &made));
    return keep(made);
  }

  /// Presents a pattern, but says that only `part` of it has changed.
  void show_part(const Chain& in, std::uint32_t seed, const VkRectLayerKHR& part) {
    const VkPresentRegionKHR region{1, &part};
    const VkPresentRegionsKHR regions{VK_STRUCTURE_TYPE_PRESENT_REGIONS_KHR, nullptr, 1, &region};
    EXPECT_GE(show(in, pattern(in.extent, seed), &regions), VK_SUCCESS);
  }

  XServer server{{GetParam() ? "+extension" : "-extension", "MIT-SHM"}};
  const VkExtent2D size{61, 40};
  const xcb_window_t window = server.window(size);
};
INSTANTIATE_TEST_SUITE_P(, X11, testing::Values(true, false),
                         [](const auto& run) { return run.param ? "Shared" : "Sent"; });

TEST_P(X11, TheWindowShowsEachFrameInEveryMode) {
  EXPECT_TRUE(vkGetPhysicalDeviceXcbPresentationSupportKHR(physical, 0, server.connection,
                                                           server.screen->root_visual));
  const VkExtent2D large{701, 333};  // Several requests' worth.
  for (const auto mode :
       {VK_PRESENT_MODE_IMMEDIATE_KHR, VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_FIFO_KHR}) {
    const xcb_window_t own = server.window(large);
    VkSwapchainCreateInfoKHR info = chain_info(surface_of(own), large);
    info.presentMode = mode;
    const Chain shown = chain(info);
    for (std::uint32_t i = 0; i < 3; ++i) {
      const Words colours = pattern(large, i);
      check(show(shown, colours));
      EXPECT_TRUE(server.comes_to_show(own, large, colours)) << mode << ' ' << i;
    }
  }
  EXPECT_EQ(server.shares_memory(), GetParam());
}

TEST_P(X11, AnXlibWindowShowsItsFrame) {
  Display* display = XOpenDisplay(server.display.c_str());
  ASSERT_NE(display, nullptr);
  cleanups.emplace_back([=] { XCloseDisplay(display); });
  EXPECT_TRUE(vkGetPhysicalDeviceXlibPresentationSupportKHR(physical, 0, display,
                                                            server.screen->root_visual));
  const VkXlibSurfaceCreateInfoKHR info{VK_STRUCTURE_TYPE_XLIB_SURFACE_CREATE_INFO_KHR, nullptr, 0,
                                        display, window};
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  check(vkCreateXlibSurfaceKHR(instance, &info, nullptr, &surface));
  const Chain shown = chain(chain_info(keep(surface), size));
  check(show(shown, pattern(size, 1)));
  EXPECT_TRUE(server.comes_to_show(window, size, pattern(size, 1)));

  // Xlib would end the process for an error that reached it.
  server.destroy(window);
  EXPECT_EQ(show_while(VK_SUCCESS, shown), VK_ERROR_SURFACE_LOST_KHR);
  XSync(display, 0);
}

TEST_P(X11, AResizedWindowAsksForANewSwapchainWhichTheOldDoesNotPaintOver) {
  VkSurfaceKHR surface = surface_of(window);
  VkSwapchainCreateInfoKHR info = chain_info(surface, size);
  info.minImageCount = 3;
  const Chain old = chain(info);
  const std::size_t old_cleanup = cleanups.size() - 1;
  check(show(old, pattern(size, 0)));

  const VkExtent2D grown{90, 70};
  server.resize(window, grown);
  EXPECT_EQ(show_while(VK_SUCCESS, old), VK_SUBOPTIMAL_KHR);
  EXPECT_EQ(capabilities(surface).currentExtent.width, grown.width);
  std::uint32_t count = 1;
  VkRect2D rectangle{};
  check(vkGetPhysicalDevicePresentRectanglesKHR(physical, surface, &count, &rectangle));
  EXPECT_EQ(rectangle.extent.height, grown.height);

  Frame late = acquire(old);
  info.imageExtent = grown;
  info.oldSwapchain = old.handle;
  const Chain fresh = chain(info);
  EXPECT_EQ(show(fresh, pattern(grown, 1)), VK_SUCCESS);
  EXPECT_TRUE(server.comes_to_show(window, grown, pattern(grown, 1)));
  copy(old, late, pattern(size, 2));
  present(old, late);
  check(vkDeviceWaitIdle(device));
  std::exchange(cleanups.at(old_cleanup), [] {})();  // Which waits until the frame is dealt with.
  EXPECT_EQ(server.colours(window, grown), pattern(grown, 1));
}

TEST_P(X11, DestroyingASwapchainShowsItsLastFrameAndFreesTheServersMemory) {
  const ScopedVariable rate("WAVEKILN_REFRESH_HZ", "1");
  VkSwapchainCreateInfoKHR info = chain_info(surface_of(window), size);
  info.presentMode = VK_PRESENT_MODE_FIFO_KHR;
  const Chain shown = chain(info);
  for (std::uint32_t i = 0; i < 3; ++i) check(show(shown, pattern(size, i)));
  TearDown();
  EXPECT_EQ(server.colours(window, size), pattern(size, 2));
  EXPECT_FALSE(server.shares_memory());
}

TEST_P(X11, OnlyWhatHasChangedIsShownAgainEvenIfItsFrameWasReplaced) {
  const ScopedVariable rate("WAVEKILN_REFRESH_HZ", "1");
  VkSwapchainCreateInfoKHR info = chain_info(surface_of(window), size);
  info.presentMode = VK_PRESENT_MODE_MAILBOX_KHR;
  const Chain shown = chain(info);
  show_part(shown, 0, {{1, 1}, {1, 1}});  // The first frame is shown whole.
  ASSERT_TRUE(server.comes_to_show(window, size, pattern(size, 0)));
  show_part(shown, 1, {{5, 10}, {3, 2}});
  show_part(shown, 1, {{50, 20}, {11, 4}});
  TearDown();
  const Words found = server.colours(window, size);
  for (const auto& [x, y, seed] :
       {std::array{5, 10, 1}, {7, 11, 1}, {50, 20, 1}, {60, 23, 1}, {5, 9, 0}, {60, 24, 0}}) {
    EXPECT_EQ(found[y * size.width + x], pattern(size, seed)[y * size.width + x]) << x << ' ' << y;
  }
}

TEST_P(X11, AfterAResizeTheWholeFrameIsShownAgain) {
  const Chain shown = chain(chain_info(surface_of(window), size));
  check(show(shown, pattern(size, 0)));
  ASSERT_TRUE(server.comes_to_show(window, size, pattern(size, 0)));
  server.resize(window, {100, 100});
  show_part(shown, 0, {{1, 1}, {1, 1}});
  EXPECT_TRUE(server.comes_to_show(window, size, pattern(size, 0)));
}

TEST_P(X11, ADestroyedWindowLosesTheSurfaceAndSendsTheApplicationNoError) {
  VkSurfaceKHR surface = surface_of(window);
  const Chain shown = chain(chain_info(surface, size));
  server.destroy(window);
  EXPECT_EQ(show_while(VK_SUCCESS, shown), VK_ERROR_SURFACE_LOST_KHR);
  VkSurfaceCapabilitiesKHR ignored{};
  EXPECT_EQ(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(physical, surface, &ignored),
            VK_ERROR_SURFACE_LOST_KHR);
  TearDown();
  EXPECT_EQ(xcb_poll_for_event(server.connection), nullptr);
}

TEST_P(X11, AServerThatEndsLosesTheSurfaceAndNotTheDevice) {
  VkSurfaceKHR surface = surface_of(window);
  const Chain shown = chain(chain_info(surface, size));
  check(show(shown, pattern(size, 0)));
  server.stop();
  EXPECT_EQ(show_while(VK_SUCCESS, shown), VK_ERROR_SURFACE_LOST_KHR);
  std::uint32_t count = 0;
  EXPECT_EQ(vkGetPhysicalDeviceSurfaceFormatsKHR(physical, surface, &count, nullptr),
            VK_ERROR_SURFACE_LOST_KHR);
  EXPECT_EQ(show(chain(chain_info(headless_surface(), size)), pattern(size, 0)), VK_SUCCESS);
}

}  // namespace
}  // namespace wavekiln::test
