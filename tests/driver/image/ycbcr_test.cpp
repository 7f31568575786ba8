// Formats of luma and chroma, and their conversion.
#include "driver/image/fixture.h"

namespace wavekiln::test {
namespace {

using Bytes = std::vector<std::uint8_t>;

class ImageYcbcr : public ImageFixture {
 protected:
  static VkSamplerYcbcrConversionCreateInfo conversion_for(VkFormat format) {
    return {.sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO, .format = format};
  }

  template <class T>
  void upload_plane(Image image, int plane, VkExtent3D extent, const std::vector<T>& texels) {
    image.aspects = VK_IMAGE_ASPECT_PLANE_0_BIT << plane;
    image.extent = extent;
    upload(image, texels);
  }

  /// `body` may call `at(x, y)`, which puts the colour at the centre of that texel.
  Floats sample(const Image& image, const VkSamplerYcbcrConversionCreateInfo& wanted,
                const std::string& body) {
    const VkSamplerYcbcrConversionInfo conversion{
        VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO, nullptr,
        make(vkCreateSamplerYcbcrConversion, vkDestroySamplerYcbcrConversion, wanted)};
    constexpr VkSamplerAddressMode edge = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    Binding binding =
        sampled(view(image, VK_IMAGE_VIEW_TYPE_2D, [&](auto& info) { info.pNext = &conversion; }),
                sampler({.pNext = &conversion,
                         .magFilter = wanted.chromaFilter,
                         .minFilter = wanted.chromaFilter,
                         .addressModeU = edge,
                         .addressModeV = edge,
                         .addressModeW = edge}));
    binding.immutable = true;
    return dispatch(
        "layout(binding = 1) uniform sampler2D s;\n"
        "void at(int x, int y) { put(textureLod(s, (vec2(x, y) + 0.5) / textureSize(s, 0), "
        "0).rgb); }\n"
        "void main() {" +
            body + "}",
        {binding});
  }

  static auto are_bytes(Floats codes) {
    for (float& code : codes) code /= 255;
    return are_near(codes, 0.005F);
  }
};
/// For formats and chroma locations that other drivers may lack.
using OwnImageYcbcr = ImageYcbcr;

TEST_F(ImageYcbcr, EachModelGivesTheColorBarsOfItsStandard) {
  struct Bars {
    VkSamplerYcbcrModelConversion model;
    VkSamplerYcbcrRange range;
    Bytes red, blue;  ///< Y', Cb and Cr.
  };
  constexpr VkSamplerYcbcrRange narrow = VK_SAMPLER_YCBCR_RANGE_ITU_NARROW;
  for (const auto& [model, range, red, blue] : std::vector<Bars>{
           {VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601, narrow, {81, 90, 240}, {41, 240, 110}},
           {VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709, narrow, {63, 102, 240}, {32, 240, 118}},
           {VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_2020, narrow, {74, 97, 240}, {29, 240, 119}},
           {VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_601,
            VK_SAMPLER_YCBCR_RANGE_ITU_FULL,
            {76, 85, 255},
            {29, 255, 107}}}) {
    const Image image = make({.format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM, .extent = {4, 2, 1}});
    upload_plane(image, 0, {4, 2, 1}, Bytes{red[0], 0, blue[0], 0, 0, 0, 0, 0});
    upload_plane(image, 1, {2, 1, 1}, Bytes{red[1], red[2], blue[1], blue[2]});
    VkSamplerYcbcrConversionCreateInfo info = conversion_for(image.format);
    info.ycbcrModel = model;
    info.ycbcrRange = range;
    EXPECT_THAT(sample(image, info, "at(0, 0); at(2, 0);"), are_near({1, 0, 0, 0, 0, 1}, 0.01F));
  }
}

TEST_F(ImageYcbcr, DisjointPlanesAreSwizzledBeforeAllElse) {
  const Image image = make({.format = VK_FORMAT_G8_B8_R8_3PLANE_420_UNORM,
                            .extent = {2, 4, 1},
                            .flags = VK_IMAGE_CREATE_DISJOINT_BIT,
                            .disjoint_planes = 3});
  upload_plane(image, 0, {2, 4, 1}, Bytes{0, 10, 20, 30, 40, 50, 60, 70});
  upload_plane(image, 1, {1, 2, 1}, Bytes{100, 110});
  upload_plane(image, 2, {1, 2, 1}, Bytes{200, 210});
  VkSamplerYcbcrConversionCreateInfo info = conversion_for(image.format);
  info.components = {VK_COMPONENT_SWIZZLE_B, {}, VK_COMPONENT_SWIZZLE_R};
  EXPECT_THAT(sample(image, info, "at(0, 0); at(1, 2);"), are_bytes({100, 0, 200, 110, 50, 210}));
}

TEST_F(OwnImageYcbcr, ChromaIsInterpolatedFromWhereItLies) {
  for (const auto& [format, bytes] :
       {std::pair(VK_FORMAT_G8B8G8R8_422_UNORM, Bytes{10, 0, 20, 200, 30, 100, 40, 0}),
        std::pair(VK_FORMAT_B8G8R8G8_422_UNORM, Bytes{0, 10, 200, 20, 100, 30, 0, 40})}) {
    const Image image = make({.format = format, .extent = {4, 1, 1}});
    upload(image, bytes);
    VkSamplerYcbcrConversionCreateInfo info = conversion_for(format);
    info.chromaFilter = VK_FILTER_LINEAR;
    info.xChromaOffset = VK_CHROMA_LOCATION_MIDPOINT;
    EXPECT_THAT(sample(image, info, "at(1, 0); at(2, 0);"), are_bytes({150, 20, 25, 50, 30, 75}));
    info.xChromaOffset = VK_CHROMA_LOCATION_COSITED_EVEN;
    EXPECT_THAT(sample(image, info, "at(1, 0); at(2, 0);"), are_bytes({100, 20, 50, 0, 30, 100}));
  }
}

TEST_F(OwnImageYcbcr, TenBitsLieAtTheTopOfTheirWords) {
  const Image image =
      make({.format = VK_FORMAT_G10X6_B10X6R10X6_2PLANE_420_UNORM_3PACK16, .extent = {2, 2, 1}});
  upload_plane(image, 0, {2, 2, 1}, std::vector<std::uint16_t>(4, 940 << 6));
  upload_plane(image, 1, {1, 1, 1}, std::vector<std::uint16_t>{64 << 6 | 63, 512 << 6});
  VkSamplerYcbcrConversionCreateInfo info = conversion_for(image.format);
  info.ycbcrModel = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_IDENTITY;
  info.ycbcrRange = VK_SAMPLER_YCBCR_RANGE_ITU_NARROW;
  EXPECT_THAT(sample(image, info, "at(1, 1);"), are_near({0, 1, -0.5}));
}

TEST_F(ImageYcbcr, APlaneIsCopiedAndViewedAsAnImageOfItsOwn) {
  const Image image = make({.format = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM,
                            .extent = {4, 4, 1},
                            .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT});
  const Image source = make({.format = VK_FORMAT_R8G8_UNORM, .extent = {2, 2, 1}});
  upload(source, Bytes{0, 10, 20, 30, 40, 50, 60, 70});
  run([&](VkCommandBuffer commands) {
    const VkImageCopy region{
        {source.aspects, 0, 0, 1}, {}, {VK_IMAGE_ASPECT_PLANE_1_BIT, 0, 0, 1}, {}, source.extent};
    vkCmdCopyImage(commands, source.handle, general, image.handle, general, 1, &region);
  });
  VkImageView chroma = view(image, VK_IMAGE_VIEW_TYPE_2D, [&](auto& info) {
    info.format = source.format;
    info.subresourceRange.aspectMask = VK_IMAGE_ASPECT_PLANE_1_BIT;
  });
  const Floats found = dispatch(R"(
    layout(binding = 1) uniform sampler2D s;
    void main() { put(texelFetch(s, ivec2(0, 1), 0).xy * 255); put(vec2(textureSize(s, 0))); })",
                                {sampled(chroma, sampler())});
  EXPECT_THAT(found, are_near({40, 50, 2, 2}));
}

}  // namespace
}  // namespace wavekiln::test
