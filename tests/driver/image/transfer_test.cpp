// Copies, blits and clears, and the layout of an image's memory.
#include "driver/image/fixture.h"

namespace wavekiln::test {
namespace {

using ImageTransfer = ImageFixture;
/// For what only Wavekiln promises.
using OwnImageTransfer = ImageFixture;
using testing::Each;
using testing::ElementsAre;
using Bytes = std::vector<std::uint8_t>;

constexpr VkImageAspectFlags color = VK_IMAGE_ASPECT_COLOR_BIT;

TEST_F(ImageTransfer, ABufferMayHaveLongerRowsAndLayers) {
  const Image image = make({.format = VK_FORMAT_R8_UINT, .extent = {3, 2, 1}, .layers = 3});
  upload(image, Bytes(18, 99));
  const Buffer buffer = buffer_of(ramp<std::uint8_t>(32));
  const VkBufferImageCopy region{4, 5, 3, {color, 0, 1, 2}, {1, 0, 0}, {2, 2, 1}};
  run([&](VkCommandBuffer commands) {
    vkCmdCopyBufferToImage(commands, buffer.handle, image.handle, general, 1, &region);
  });
  EXPECT_THAT(download<std::uint8_t>(image, 18),
              ElementsAre(99, 99, 99, 99, 99, 99, 99, 4, 5, 99, 9, 10, 99, 19, 20, 99, 24, 25));
}

TEST_F(ImageTransfer, SlicesAreCopiedToLayersOfAnotherFormat) {
  const Image volume =
      make({.format = VK_FORMAT_R32_UINT, .extent = {2, 1, 4}, .type = VK_IMAGE_TYPE_3D});
  const Image layers =
      make({.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {4, 2, 1}, .layers = 2, .levels = 2});
  upload(volume, ramp<std::uint32_t>(8));
  const VkImageCopy region{{color, 0, 0, 1}, {0, 0, 1}, {color, 1, 0, 2}, {}, {2, 1, 2}};
  run([&](VkCommandBuffer commands) {
    vkCmdCopyImage(commands, volume.handle, general, layers.handle, general, 1, &region);
  });
  EXPECT_THAT(download<std::uint32_t>(layers, 4, 1), ElementsAre(2, 3, 4, 5));
}

TEST_F(ImageTransfer, ABlitMakesAMirroredLevelOfEachLayer) {
  const Image image =
      make({.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 2, 1}, .layers = 2, .levels = 2});
  upload(image, ramp<float>(16));
  const VkImageBlit region{
      {color, 0, 0, 2}, {{}, {4, 2, 1}}, {color, 1, 0, 2}, {{2, 0, 0}, {0, 1, 1}}};
  run([&](VkCommandBuffer commands) {
    vkCmdBlitImage(commands, image.handle, general, image.handle, general, 1, &region,
                   VK_FILTER_LINEAR);
  });
  EXPECT_THAT(download<float>(image, 4, 1), are_near({4.5, 2.5, 12.5, 10.5}));
}

TEST_F(ImageTransfer, AClearTakesTheRemainingLevelsAndLayers) {
  const Image image =
      make({.format = VK_FORMAT_B8G8R8A8_SRGB, .extent = {4, 1, 1}, .layers = 2, .levels = 3});
  for (std::uint32_t level = 0; level < 3; ++level) upload(image, Words(8, 1), level);
  run([&](VkCommandBuffer commands) {
    const VkClearColorValue value{{1, 0.5, 0, 0.2F}};
    const VkImageSubresourceRange range{color, 1, VK_REMAINING_MIP_LEVELS, 1,
                                        VK_REMAINING_ARRAY_LAYERS};
    vkCmdClearColorImage(commands, image.handle, general, &value, 1, &range);
  });
  EXPECT_THAT(download<std::uint32_t>(image, 8), Each(1));
  EXPECT_THAT(download<std::uint32_t>(image, 4, 1), ElementsAre(1, 1, 0x33FFBC00, 0x33FFBC00));
  EXPECT_THAT(download<std::uint32_t>(image, 2, 2), ElementsAre(1, 0x33FFBC00));
}

TEST_F(ImageTransfer, DepthAndStencilAreClearedAndCopiedTogether) {
  const Image kind{.format = VK_FORMAT_D24_UNORM_S8_UINT,
                   .extent = {3, 1, 1},
                   .aspects = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT};
  const Image source = make(kind);
  Image target = make(kind);
  run([&](VkCommandBuffer commands) {
    const VkClearDepthStencilValue value{1, 0x42};
    const VkImageSubresourceRange all = source.all();
    vkCmdClearDepthStencilImage(commands, source.handle, general, &value, 1, &all);
  });
  const VkImageCopy region{{kind.aspects, 0, 0, 1}, {}, {kind.aspects, 0, 0, 1}, {}, kind.extent};
  run([&](VkCommandBuffer commands) {
    vkCmdCopyImage(commands, source.handle, general, target.handle, general, 1, &region);
  });
  target.aspects = VK_IMAGE_ASPECT_DEPTH_BIT;
  for (const std::uint32_t word : download<std::uint32_t>(target, 3))
    EXPECT_EQ(word & 0xFFFFFF, 0xFFFFFFU);
  target.aspects = VK_IMAGE_ASPECT_STENCIL_BIT;
  EXPECT_THAT(download<std::uint8_t>(target, 3), Each(0x42));
}

TEST_F(ImageTransfer, TheHostFindsALinearImagesTexelsByItsLayout) {
  const Image image = make({.format = VK_FORMAT_R8_UINT,
                            .extent = {10, 6, 1},
                            .layers = 2,
                            .levels = 2,
                            .tiling = VK_IMAGE_TILING_LINEAR});
  upload(image, ramp<std::uint8_t>(30), 1);
  const VkImageSubresource part{color, 1, 1};
  VkSubresourceLayout layout{};
  vkGetImageSubresourceLayout(device, image.handle, &part, &layout);
  EXPECT_EQ(image.data[layout.offset + 2 * layout.rowPitch + 3], std::byte{15 + 2 * 5 + 3});
}

TEST_F(OwnImageTransfer, ARegionOutsideItsImageOrBufferIsRefused) {
  const Image image = make({.format = VK_FORMAT_R8_UINT, .extent = {4, 4, 1}});
  const Buffer buffer = buffer_of(Bytes(16));
  const auto result_of = [&](const VkBufferImageCopy& region) {
    VkCommandBuffer commands = begin();
    vkCmdCopyImageToBuffer(commands, image.handle, general, buffer.handle, 1, &region);
    return vkEndCommandBuffer(commands);
  };
  EXPECT_EQ(result_of({0, 0, 0, {color, 0, 0, 1}, {}, {4, 4, 1}}), VK_SUCCESS);
  EXPECT_LT(result_of({1, 0, 0, {color, 0, 0, 1}, {}, {4, 4, 1}}), VK_SUCCESS);
  EXPECT_LT(result_of({0, 0, 0, {color, 0, 0, 1}, {1, 0, 0}, {4, 1, 1}}), VK_SUCCESS);
  EXPECT_LT(result_of({0, 0, 0, {color, 1, 0, 1}, {}, {1, 1, 1}}), VK_SUCCESS);
  EXPECT_LT(result_of({0, 0, 0, {color, 0, 0, 2}, {}, {1, 1, 1}}), VK_SUCCESS);
}

TEST_F(OwnImageTransfer, AnImageOverTheLimitHasASizeButCannotBeMade) {
  const VkImageCreateInfo info{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               nullptr,
                               0,
                               VK_IMAGE_TYPE_2D,
                               VK_FORMAT_R32_UINT,
                               {16384, 16384, 1},
                               1,
                               5,
                               VK_SAMPLE_COUNT_1_BIT,
                               VK_IMAGE_TILING_OPTIMAL,
                               VK_IMAGE_USAGE_SAMPLED_BIT};
  const VkDeviceImageMemoryRequirements question{VK_STRUCTURE_TYPE_DEVICE_IMAGE_MEMORY_REQUIREMENTS,
                                                 nullptr, &info};
  VkMemoryRequirements2 answer{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
  vkGetDeviceImageMemoryRequirements(device, &question, &answer);
  EXPECT_EQ(answer.memoryRequirements.size >> 20, 5U << 10);
  VkImage image = VK_NULL_HANDLE;
  EXPECT_EQ(vkCreateImage(device, &info, nullptr, &image), VK_ERROR_OUT_OF_DEVICE_MEMORY);
}

}  // namespace
}  // namespace wavekiln::test
