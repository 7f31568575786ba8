// What formats are on offer, and where their channels lie.
#include <map>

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

/// The specification's "Required Format Support", with what the optional features add that we have.
TEST_F(OwnImageFormats, HaveWhatVulkanRequires) {
  const std::map<char, VkFormatFeatureFlags> of_images{
      {'S', VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT | VK_FORMAT_FEATURE_TRANSFER_SRC_BIT |
                VK_FORMAT_FEATURE_TRANSFER_DST_BIT},
      {'R', VK_FORMAT_FEATURE_BLIT_SRC_BIT},
      {'W', VK_FORMAT_FEATURE_BLIT_DST_BIT},
      {'L', VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_LINEAR_BIT},
      {'M', VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_MINMAX_BIT},
      {'I', VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
      {'i', VK_FORMAT_FEATURE_STORAGE_IMAGE_ATOMIC_BIT},
      {'C', VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT},
      {'B', VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BLEND_BIT},
      {'D', VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT},
      {'Y', VK_FORMAT_FEATURE_COSITED_CHROMA_SAMPLES_BIT}};
  const std::map<char, VkFormatFeatureFlags> of_buffers{
      {'V', VK_FORMAT_FEATURE_VERTEX_BUFFER_BIT},
      {'U', VK_FORMAT_FEATURE_UNIFORM_TEXEL_BUFFER_BIT},
      {'T', VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_BIT},
      {'t', VK_FORMAT_FEATURE_STORAGE_TEXEL_BUFFER_ATOMIC_BIT}};
  const std::vector<std::pair<std::string_view, std::vector<VkFormat>>> required{
      {"SRL",
       {VK_FORMAT_B4G4R4A4_UNORM_PACK16, VK_FORMAT_A4R4G4B4_UNORM_PACK16,
        VK_FORMAT_A4B4G4R4_UNORM_PACK16, VK_FORMAT_E5B9G9R9_UFLOAT_PACK32}},
      {"SRLCWB",
       {VK_FORMAT_R5G6B5_UNORM_PACK16, VK_FORMAT_A1R5G5B5_UNORM_PACK16, VK_FORMAT_R8G8B8A8_SRGB,
        VK_FORMAT_B8G8R8A8_SRGB, VK_FORMAT_A8B8G8R8_SRGB_PACK32}},
      {"SRLICWBVU",
       {VK_FORMAT_R8_UNORM, VK_FORMAT_R8G8_UNORM, VK_FORMAT_A2B10G10R10_UNORM_PACK32,
        VK_FORMAT_R16_SFLOAT}},
      {"SRLIVU", {VK_FORMAT_R8_SNORM, VK_FORMAT_R8G8_SNORM}},
      {"SRICWVU",
       {VK_FORMAT_R8_UINT, VK_FORMAT_R8_SINT, VK_FORMAT_R8G8_UINT, VK_FORMAT_R8G8_SINT,
        VK_FORMAT_R16_UINT, VK_FORMAT_R16_SINT, VK_FORMAT_R16G16_UINT, VK_FORMAT_R16G16_SINT}},
      {"SRLICWBVUT", {VK_FORMAT_R8G8B8A8_UNORM}},
      {"SRLIVUT", {VK_FORMAT_R8G8B8A8_SNORM}},
      {"SRICWVUT",
       {VK_FORMAT_R8G8B8A8_UINT, VK_FORMAT_R8G8B8A8_SINT, VK_FORMAT_R16G16B16A16_UINT,
        VK_FORMAT_R16G16B16A16_SINT, VK_FORMAT_R32G32_UINT, VK_FORMAT_R32G32_SINT,
        VK_FORMAT_R32G32_SFLOAT, VK_FORMAT_R32G32B32A32_UINT, VK_FORMAT_R32G32B32A32_SINT,
        VK_FORMAT_R32G32B32A32_SFLOAT}},
      {"SRLCWBVU", {VK_FORMAT_B8G8R8A8_UNORM}},
      {"SRLCWBVUT", {VK_FORMAT_A8B8G8R8_UNORM_PACK32}},
      {"SRLVUT", {VK_FORMAT_A8B8G8R8_SNORM_PACK32}},
      {"SRCWVUT", {VK_FORMAT_A8B8G8R8_UINT_PACK32, VK_FORMAT_A8B8G8R8_SINT_PACK32}},
      {"SRICWU", {VK_FORMAT_A2B10G10R10_UINT_PACK32}},
      {"IV",
       {VK_FORMAT_R16_UNORM, VK_FORMAT_R16_SNORM, VK_FORMAT_R16G16_UNORM, VK_FORMAT_R16G16_SNORM,
        VK_FORMAT_R16G16B16A16_UNORM, VK_FORMAT_R16G16B16A16_SNORM}},
      {"SRLICWBVU", {VK_FORMAT_R16G16_SFLOAT}},
      {"SRLICWBVUT", {VK_FORMAT_R16G16B16A16_SFLOAT}},
      {"SRIiCWVUTt", {VK_FORMAT_R32_UINT, VK_FORMAT_R32_SINT}},
      {"SRICWVUT", {VK_FORMAT_R32_SFLOAT}},
      {"V", {VK_FORMAT_R32G32B32_UINT, VK_FORMAT_R32G32B32_SINT, VK_FORMAT_R32G32B32_SFLOAT}},
      {"SRLIU", {VK_FORMAT_B10G11R11_UFLOAT_PACK32}},
      {"SRD", {VK_FORMAT_D16_UNORM, VK_FORMAT_D32_SFLOAT}},
      {"D",
       {VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_D24_UNORM_S8_UINT, VK_FORMAT_D32_SFLOAT_S8_UINT}},
      {"M",
       {VK_FORMAT_R8_UNORM, VK_FORMAT_R8_SNORM, VK_FORMAT_R16_UNORM, VK_FORMAT_R16_SNORM,
        VK_FORMAT_R16_SFLOAT, VK_FORMAT_R32_SFLOAT, VK_FORMAT_D16_UNORM,
        VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_D32_SFLOAT, VK_FORMAT_D16_UNORM_S8_UINT,
        VK_FORMAT_D24_UNORM_S8_UINT, VK_FORMAT_D32_SFLOAT_S8_UINT}},
      {"SY", {VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM, VK_FORMAT_G8_B8R8_2PLANE_420_UNORM}}};
  const auto expect = [&](std::string_view letters, VkFormat format) {
    VkFormatProperties found{};
    vkGetPhysicalDeviceFormatProperties(physical, format, &found);
    for (const char letter : letters) {
      const bool of_image = of_images.contains(letter);
      const VkFormatFeatureFlags wanted = (of_image ? of_images : of_buffers).at(letter);
      EXPECT_EQ(wanted & ~(of_image ? found.optimalTilingFeatures : found.bufferFeatures), 0U)
          << "format " << format << " lacks " << letter;
    }
  };
  for (const auto& [letters, formats] : required) {
    for (const VkFormat format : formats) expect(letters, format);
  }
  for (int bc = VK_FORMAT_BC1_RGB_UNORM_BLOCK; bc <= VK_FORMAT_BC7_SRGB_BLOCK; ++bc) {
    expect("SRL", static_cast<VkFormat>(bc));
  }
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
        std::pair(VK_FORMAT_BC1_RGB_UNORM_BLOCK, VK_IMAGE_USAGE_STORAGE_BIT)}) {
    EXPECT_EQ(ask(format, usage), VK_ERROR_FORMAT_NOT_SUPPORTED) << format;
  }
  EXPECT_EQ(ask(VK_FORMAT_D16_UNORM, VK_IMAGE_USAGE_SAMPLED_BIT), VK_SUCCESS);
  EXPECT_EQ(limits.maxExtent.height, 1U << (limits.maxMipLevels - 1));
}

}  // namespace
}  // namespace wavekiln::test
