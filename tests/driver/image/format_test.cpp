// What formats are on offer, and where their channels lie.
#include "driver/image/fixture.h"

namespace wavekiln::test {
namespace {

class ImageFormats : public ImageFixture {
 protected:
  [[nodiscard]] VkFormatFeatureFlags features_of(VkFormat format) const {
    VkFormatProperties properties{};
    vkGetPhysicalDeviceFormatProperties(physical, format, &properties);
    return properties.optimalTilingFeatures;
  }

  Image cleared(VkFormat format, VkClearColorValue value, VkImageUsageFlags usage = 0) {
    const Image image = make({.format = format, .extent = {1, 1, 1}, .usage = usage});
    run([&](VkCommandBuffer commands) {
      const VkImageSubresourceRange all = image.all();
      vkCmdClearColorImage(commands, image.handle, general, &value, 1, &all);
    });
    return image;
  }
};
using OwnImageFormats = ImageFormats;

TEST_F(ImageFormats, ChannelsLieWhereTheNameSays) {
  const std::vector<std::pair<VkFormat, std::uint32_t>> red_and_alpha{
      {VK_FORMAT_R4G4B4A4_UNORM_PACK16, 0xF00F},
      {VK_FORMAT_B4G4R4A4_UNORM_PACK16, 0x00FF},
      {VK_FORMAT_A4R4G4B4_UNORM_PACK16, 0xFF00},
      {VK_FORMAT_A4B4G4R4_UNORM_PACK16, 0xF00F},
      {VK_FORMAT_R5G6B5_UNORM_PACK16, 0xF800},
      {VK_FORMAT_B5G6R5_UNORM_PACK16, 0x001F},
      {VK_FORMAT_B5G5R5A1_UNORM_PACK16, 0x003F},
      {VK_FORMAT_A1R5G5B5_UNORM_PACK16, 0xFC00},
      {VK_FORMAT_R8G8B8A8_SNORM, 0x7F00007F},
      {VK_FORMAT_B8G8R8A8_UNORM, 0xFFFF0000},
      {VK_FORMAT_A8B8G8R8_UNORM_PACK32, 0xFF0000FF},
      {VK_FORMAT_A2R10G10B10_UNORM_PACK32, 0xFFF00000},
      {VK_FORMAT_A2B10G10R10_UNORM_PACK32, 0xC00003FF},
      {VK_FORMAT_R16G16_SFLOAT, 0x3C00},
      {VK_FORMAT_B10G11R11_UFLOAT_PACK32, 0x3C0},
      {VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, 0x80000100}};
  for (const auto& [format, bits] : red_and_alpha) {
    EXPECT_EQ(download<std::uint32_t>(cleared(format, {{1, 0, 0, 1}}), 1)[0], bits) << format;
  }
}

/// Formats of integers are those that cannot be filtered. Our driver lets the signed ones pass for
/// unsigned, which spares a shader.
TEST_F(OwnImageFormats, AShaderCopiesEveryColorFormatBitForBit) {
  int tested = 0;
  for (const bool filtered : {true, false}) {
    const std::string prefix = filtered ? "" : "u";
    // One shader takes many formats, since each variant takes a while to compile.
    Binding sources{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE};
    Binding targets{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    std::vector<std::pair<Image, Image>> pairs;
    std::string body;
    for (int number = 1; number < VK_FORMAT_D16_UNORM; ++number) {
      const auto format = static_cast<VkFormat>(number);
      const VkFormatFeatureFlags features = features_of(format);
      if (features == 0 ||
          filtered != ((features & VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT) != 0))
        continue;
      const VkClearColorValue value = filtered ? VkClearColorValue{{0.7F, 0.1F, 0.9F, 1}}
                                               : VkClearColorValue{.uint32 = {100, 7, 50, 1}};
      pairs.emplace_back(cleared(format, value, VK_IMAGE_USAGE_SAMPLED_BIT),
                         cleared(format, {}, VK_IMAGE_USAGE_STORAGE_BIT));
      sources.images.push_back({nullptr, view(pairs.back().first), general});
      targets.images.push_back({nullptr, view(pairs.back().second), general});
      body += "COPY(" + std::to_string(pairs.size() - 1) + ");";
    }
    dispatch("layout(binding = 1) uniform " + prefix +
                 "texture2D sources[];"
                 "layout(binding = 2) uniform writeonly " +
                 prefix +
                 "image2D targets[];\n"
                 "#define COPY(i) imageStore(targets[i], ivec2(0), texelFetch(sources[i], "
                 "ivec2(0), 0))\n"
                 "void main() {" +
                 body + "}",
             {sources, targets});
    for (const auto& [source, target] : pairs) {
      const Words bits = download<std::uint32_t>(source, 4);
      EXPECT_NE(bits, Words(4)) << source.format;
      EXPECT_EQ(download<std::uint32_t>(target, 4), bits) << source.format;
      ++tested;
    }
  }
  EXPECT_EQ(tested, 111);
}

TEST_F(OwnImageFormats, AUseThatAFormatLacksIsNotOffered) {
  VkImageFormatProperties limits{};
  const auto ask = [&](VkFormat format, VkImageUsageFlags usage) {
    return vkGetPhysicalDeviceImageFormatProperties(physical, format, VK_IMAGE_TYPE_2D,
                                                    VK_IMAGE_TILING_OPTIMAL, usage, 0, &limits);
  };
  for (const auto& [format, usage] :
       {std::pair(VK_FORMAT_R8G8B8_UNORM, VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT),
        std::pair(VK_FORMAT_D16_UNORM, VK_IMAGE_USAGE_STORAGE_BIT),
        std::pair(VK_FORMAT_R64_UINT, VK_IMAGE_USAGE_SAMPLED_BIT),
        std::pair(VK_FORMAT_BC1_RGB_UNORM_BLOCK, VK_IMAGE_USAGE_SAMPLED_BIT)}) {
    EXPECT_EQ(ask(format, usage), VK_ERROR_FORMAT_NOT_SUPPORTED) << format;
  }
  EXPECT_EQ(ask(VK_FORMAT_D16_UNORM, VK_IMAGE_USAGE_SAMPLED_BIT), VK_SUCCESS);
  EXPECT_EQ(limits.maxExtent.height, 1U << (limits.maxMipLevels - 1));
}

}  // namespace
}  // namespace wavekiln::test
