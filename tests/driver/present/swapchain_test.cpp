// What holds for every surface, tried on headless ones.
#include <array>
#include <chrono>

#include "driver/present/fixture.h"
#include "scratch.h"

namespace wavekiln::test {
namespace {

using Swapchain = Presenting;
using SwapchainMisuse = Presenting;
using testing::HasSubstr;

TEST_F(Swapchain, AHeadlessSurfaceTakesAnySizeAndBothOrdersOfChannels) {
  VkSurfaceKHR surface = headless_surface();
  VkBool32 supported = VK_FALSE;
  check(vkGetPhysicalDeviceSurfaceSupportKHR(physical, 0, surface, &supported));
  EXPECT_TRUE(supported);
  EXPECT_EQ(capabilities(surface).currentExtent.width, 0xffffffff);
  EXPECT_THAT(formats(surface),
              testing::UnorderedElementsAre(VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB,
                                            VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB));
  EXPECT_EQ(show_while(VK_SUCCESS, chain(chain_info(surface, {3, 5}))), VK_SUCCESS);
}

TEST_F(Swapchain, AGroupOfOnePresentsItsOwnImages) {
  VkDeviceGroupPresentCapabilitiesKHR group{
      VK_STRUCTURE_TYPE_DEVICE_GROUP_PRESENT_CAPABILITIES_KHR};
  check(vkGetDeviceGroupPresentCapabilitiesKHR(device, &group));
  EXPECT_EQ(group.presentMask[0], 1);
  EXPECT_EQ(group.presentMask[1], 0);
  VkDeviceGroupPresentModeFlagsKHR modes = 0;
  check(vkGetDeviceGroupSurfacePresentModesKHR(device, headless_surface(), &modes));
  EXPECT_EQ(modes, VK_DEVICE_GROUP_PRESENT_MODE_LOCAL_BIT_KHR);
}

TEST_F(Swapchain, AnImageIsAcquiredOnceUntilItIsPresented) {
  const Chain two = chain(chain_info(headless_surface(), {4, 4}));
  ASSERT_EQ(two.images.size(), 2);
  Frame first = acquire(two, 0);
  VkFence fence = make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  const VkAcquireNextImageInfoKHR info{.sType = VK_STRUCTURE_TYPE_ACQUIRE_NEXT_IMAGE_INFO_KHR,
                                       .swapchain = two.handle,
                                       .fence = fence,
                                       .deviceMask = 1};
  std::uint32_t second = first.index;
  check(vkAcquireNextImage2KHR(device, &info, &second));
  EXPECT_NE(second, first.index);
  EXPECT_EQ(vkWaitForFences(device, 1, &fence, VK_TRUE, 0), VK_SUCCESS);
  EXPECT_EQ(acquire(two, 0).result, VK_NOT_READY);
  EXPECT_EQ(acquire(two, 1000).result, VK_TIMEOUT);

  copy(two, first, pattern(two.extent, 0));
  check(present(two, first));
  const Frame again = acquire(two, 60'000'000'000);
  EXPECT_EQ(again.result, VK_SUCCESS);
  EXPECT_EQ(again.index, first.index);
}

TEST_F(Swapchain, FifoShowsFramesAPeriodApart) {
  const ScopedVariable rate("WAVEKILN_REFRESH_HZ", "20");
  VkSwapchainCreateInfoKHR info = chain_info(headless_surface(), {4, 4});
  info.presentMode = VK_PRESENT_MODE_FIFO_KHR;
  const Chain fifo = chain(info);
  const auto start = std::chrono::steady_clock::now();
  for (std::uint32_t i = 0; i < 7; ++i) check(show(fifo, pattern(fifo.extent, i)));
  // The seventh needed the image of the fifth, which was shown four periods after the first.
  EXPECT_GE(std::chrono::steady_clock::now() - start, std::chrono::milliseconds(200));
}

TEST_F(Swapchain, OnlyFifoMakesTheApplicationWaitForARefresh) {
  const ScopedVariable rate("WAVEKILN_REFRESH_HZ", "1");
  for (const auto mode : {VK_PRESENT_MODE_MAILBOX_KHR, VK_PRESENT_MODE_IMMEDIATE_KHR}) {
    VkSwapchainCreateInfoKHR info = chain_info(headless_surface(), {4, 4});
    info.presentMode = mode;
    const auto start = std::chrono::steady_clock::now();
    EXPECT_EQ(show_while(VK_SUCCESS, chain(info)), VK_SUCCESS);
    EXPECT_LT(std::chrono::steady_clock::now() - start, std::chrono::seconds(90));
  }
}

TEST_F(Swapchain, AMutableImageHasViewsOfAnotherFormat) {
  const std::array both{VK_FORMAT_B8G8R8A8_UNORM, VK_FORMAT_B8G8R8A8_SRGB};
  const VkImageFormatListCreateInfo list{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO, nullptr,
                                         2, both.data()};
  VkSwapchainCreateInfoKHR info = chain_info(headless_surface(), {4, 4});
  info.pNext = &list;
  info.flags = VK_SWAPCHAIN_CREATE_MUTABLE_FORMAT_BIT_KHR;
  info.imageUsage = VK_IMAGE_USAGE_SAMPLED_BIT;
  EXPECT_NO_THROW(make(vkCreateImageView, vkDestroyImageView,
                       {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                        .image = chain(info).images[0],
                        .viewType = VK_IMAGE_VIEW_TYPE_2D,
                        .format = both[1],
                        .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}}));
}

TEST_F(SwapchainMisuse, ARetiredSwapchainIsOutOfDateEvenIfItGotNoSuccessor) {
  VkSwapchainCreateInfoKHR info = chain_info(headless_surface(), {4, 4});
  const Chain old = chain(info);
  info.oldSwapchain = old.handle;
  info.imageFormat = VK_FORMAT_R32_SFLOAT;
  testing::internal::CaptureStderr();
  EXPECT_ANY_THROW(chain(info));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("not among the surface's"));
  EXPECT_EQ(acquire(old).result, VK_ERROR_OUT_OF_DATE_KHR);
}

TEST_F(SwapchainMisuse, ABadRefreshRateIsNamed) {
  const ScopedVariable rate("WAVEKILN_REFRESH_HZ", "fast");
  testing::internal::CaptureStderr();
  EXPECT_ANY_THROW(chain(chain_info(headless_surface(), {4, 4})));
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("WAVEKILN_REFRESH_HZ is \"fast\""));
}

}  // namespace
}  // namespace wavekiln::test
