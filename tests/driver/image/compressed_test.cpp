// Compressed formats. lavapipe runs the same tests, so its decoders vouch for the checksums.
#include <random>

#include "driver/image/fixture.h"

namespace wavekiln::test {
namespace {

using testing::ElementsAre;
using Blocks = std::vector<std::uint64_t>;

class ImageBlocks : public ImageFixture {
 protected:
  /// The channels of the first texels of a block.
  Floats first_texels(VkFormat format, const Blocks& block, int count) {
    const Image image = make({.format = format, .extent = {4, 4, 1}});
    upload(image, block);
    return dispatch(
        "layout(binding = 1) uniform sampler2D s;\n"
        "void main() { for (int i = 0; i < " +
            std::to_string(count) + "; ++i) put(texelFetch(s, ivec2(i % 4, i / 4), 0)); }",
        {sampled(view(image), sampler())});
  }

  /// Of 4096 random blocks, which have every mode. `word` is GLSL that packs `texel` in a uint.
  std::uint32_t checksum(VkFormat format, const std::string& word) {
    Blocks blocks(8192);
    std::ranges::generate(blocks, std::mt19937_64(1));
    // Each of BC7's modes as often as the others.
    for (std::size_t i = 0; i < 4096 && format == VK_FORMAT_BC7_UNORM_BLOCK; ++i) {
      blocks[2 * i] = (blocks[2 * i] | 1) << i % 8;
    }
    const Image image = make({.format = format, .extent = {256, 256, 1}});
    upload(image, blocks);
    const Floats sums = dispatch(R"(
      layout(local_size_x = 256) in;
      layout(binding = 1) uniform sampler2D s;
      void main() {
        uint sum = 0, x = gl_LocalInvocationIndex;
        for (int y = 0; y < 256; ++y) {
          vec4 texel = texelFetch(s, ivec2(x, y), 0);
          sum = sum * 33 + ()" + word +
                                     R"();
        }
        results[x] = sum % 16777213;
        if (x == 0) count = 256;
      })",
                                 {sampled(view(image), sampler())});
    std::uint32_t all = 0;
    for (const float sum : sums) all = all * 31 + static_cast<std::uint32_t>(sum);
    return all;
  }
};

// From red to blue or back, with the indices 0, 1, 2 and 3.
constexpr std::uint64_t falling_colors = 0xE4'001F'F800;
constexpr std::uint64_t rising_colors = 0xE4'F800'001F;
constexpr float third = 1.0F / 3;
constexpr float tolerance = 0.01F;

TEST_F(ImageBlocks, Bc1HasFourColorsOrThreeAndAHole) {
  EXPECT_THAT(first_texels(VK_FORMAT_BC1_RGBA_UNORM_BLOCK, {falling_colors}, 4),
              are_near({1, 0, 0, 1, 0, 0, 1, 1, 2 * third, 0, third, 1, third, 0, 2 * third, 1},
                       tolerance));
  EXPECT_THAT(first_texels(VK_FORMAT_BC1_RGBA_UNORM_BLOCK, {rising_colors}, 4),
              are_near({0, 0, 1, 1, 1, 0, 0, 1, 0.5, 0, 0.5, 1, 0, 0, 0, 0}, tolerance));
  EXPECT_THAT(first_texels(VK_FORMAT_BC1_RGB_SRGB_BLOCK, {rising_colors}, 4),
              are_near({0, 0, 1, 1, 1, 0, 0, 1, 0.214F, 0, 0.214F, 1, 0, 0, 0, 1}, tolerance));
}

TEST_F(ImageBlocks, Bc2AndBc3HaveAlphaBeforeFourColors) {
  EXPECT_THAT(first_texels(VK_FORMAT_BC2_UNORM_BLOCK, {0x93F, rising_colors}, 3),
              are_near({0, 0, 1, 1, 1, 0, 0, 0.2F, third, 0, 2 * third, 0.6F}, tolerance));
  EXPECT_THAT(first_texels(VK_FORMAT_BC3_UNORM_BLOCK, {0721 << 16 | 0x00FF, rising_colors}, 3),
              are_near({0, 0, 1, 0, 1, 0, 0, 6.0F / 7, third, 0, 2 * third, 1.0F / 7}, tolerance));
}

TEST_F(ImageBlocks, Bc4AndBc5HaveSixStepsAndTheExtremesOrEight) {
  EXPECT_THAT(first_texels(VK_FORMAT_BC4_UNORM_BLOCK, {0762 << 16 | 0x9933}, 3),
              are_near({0.28F, 0, 0, 1, 0, 0, 0, 1, 1, 0, 0, 1}, tolerance));
  EXPECT_THAT(first_texels(VK_FORMAT_BC5_SNORM_BLOCK, {062 << 16 | 0x7F00, 031 << 16 | 0x817F}, 2),
              are_near({0.2F, -1, 0, 1, -1, 3.0F / 7, 0, 1}, tolerance));
}

TEST_F(ImageBlocks, Bc6hAndBc7AreExact) {
  const std::string halves =
      "packHalf2x16(abs(texel.rg)) * 7 + packHalf2x16(abs(texel.ba)) +"
      "uint(dot(vec4(lessThan(texel, vec4(0))), vec4(3, 5, 11, 17)))";
  EXPECT_EQ(checksum(VK_FORMAT_BC6H_UFLOAT_BLOCK, halves), 1384126845U);
  EXPECT_EQ(checksum(VK_FORMAT_BC6H_SFLOAT_BLOCK, halves), 3470374935U);
  EXPECT_EQ(checksum(VK_FORMAT_BC7_UNORM_BLOCK, "packUnorm4x8(texel)"), 1160477054U);
}

TEST_F(ImageBlocks, CopiesCountBlocksAndMayEndInsideOne) {
  const Image image =
      make({.format = VK_FORMAT_BC4_UNORM_BLOCK, .extent = {20, 12, 1}, .layers = 2, .levels = 2});
  const Image plain = make({.format = VK_FORMAT_R32G32_UINT, .extent = {2, 1, 1}});
  upload(image, ramp<std::uint64_t>(12), 1);  // Each block has its number in every texel.
  upload(plain, Blocks{50, 60});
  run([&](VkCommandBuffer commands) {
    const VkImageCopy region{
        {plain.aspects, 0, 0, 1}, {}, {image.aspects, 1, 1, 1}, {4, 0, 0}, plain.extent};
    vkCmdCopyImage(commands, plain.handle, general, image.handle, general, 1, &region);
  });
  EXPECT_THAT(download<std::uint64_t>(image, 12, 1),
              ElementsAre(0, 1, 2, 3, 4, 5, 6, 50, 60, 9, 10, 11));
  const Floats found = dispatch(R"(
    layout(binding = 1) uniform sampler2DArray s;
    void at(int x, int y, int layer) { put(texelFetch(s, ivec3(x, y, layer), 1).x * 255); }
    void main() { at(9, 5, 0); at(3, 3, 1); at(4, 0, 1); at(9, 3, 1); at(0, 4, 1); })",
                                {sampled(view(image, VK_IMAGE_VIEW_TYPE_2D_ARRAY), sampler())});
  EXPECT_THAT(found, are_near({5, 6, 50, 60, 9}, tolerance));
}

TEST_F(ImageBlocks, ABlitReadsTexelsAndABlockViewReadsBlocks) {
  const Image image = make({.format = VK_FORMAT_BC1_RGBA_UNORM_BLOCK,
                            .extent = {6, 2, 1},
                            .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT |
                                     VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT});
  const Image target = make({.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {2, 1, 1}});
  upload(image, Blocks{0, falling_colors});
  run([&](VkCommandBuffer commands) {
    const VkImageBlit region{{image.aspects, 0, 0, 1},
                             {{4, 0, 0}, {6, 1, 1}},
                             {image.aspects, 0, 0, 1},
                             {{}, {2, 1, 1}}};
    vkCmdBlitImage(commands, image.handle, general, target.handle, general, 1, &region,
                   VK_FILTER_NEAREST);
  });
  EXPECT_THAT(download<std::uint32_t>(target, 2), ElementsAre(0xFF0000FF, 0xFFFF0000));
  VkImageView blocks = view(image, VK_IMAGE_VIEW_TYPE_2D,
                            [](auto& info) { info.format = VK_FORMAT_R16G16B16A16_UINT; });
  const Floats found = dispatch(R"(
    layout(binding = 1) uniform usampler2D s;
    void main() { put(vec3(texelFetch(s, ivec2(1, 0), 0))); put(vec2(textureSize(s, 0))); })",
                                {sampled(blocks, sampler())});
  EXPECT_THAT(found, ElementsAre(0xF800, 0x1F, 0xE4, 2, 1));
}

}  // namespace
}  // namespace wavekiln::test
