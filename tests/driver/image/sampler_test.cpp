// What extensions and optional features add to samplers and descriptors.
#include "driver/image/fixture.h"

namespace wavekiln::test {
namespace {

using testing::ElementsAre;

class ImageSampler : public ImageFixture {
 protected:
  void SetUp() override {
    device_extensions = {
        VK_EXT_CUSTOM_BORDER_COLOR_EXTENSION_NAME, VK_EXT_BORDER_COLOR_SWIZZLE_EXTENSION_NAME,
        VK_EXT_NON_SEAMLESS_CUBE_MAP_EXTENSION_NAME, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME};
    device_features = &borders_;
    open();
  }

  static VkSamplerCreateInfo linear(VkSamplerAddressMode mode, const void* chain = nullptr) {
    return {.pNext = chain,
            .magFilter = VK_FILTER_LINEAR,
            .minFilter = VK_FILTER_LINEAR,
            .addressModeU = mode,
            .addressModeV = mode,
            .maxLod = VK_LOD_CLAMP_NONE};
  }

 private:
  VkPhysicalDeviceRobustness2FeaturesEXT robustness_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT};
  VkPhysicalDeviceNonSeamlessCubeMapFeaturesEXT seams_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_NON_SEAMLESS_CUBE_MAP_FEATURES_EXT, &robustness_};
  VkPhysicalDeviceBorderColorSwizzleFeaturesEXT swizzles_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_BORDER_COLOR_SWIZZLE_FEATURES_EXT, &seams_};
  VkPhysicalDeviceCustomBorderColorFeaturesEXT borders_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CUSTOM_BORDER_COLOR_FEATURES_EXT, &swizzles_};
};
/// For what Vulkan leaves to the driver.
using OwnImageSampler = ImageSampler;

constexpr VkSamplerAddressMode edge = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;

TEST_F(ImageSampler, ACustomBorderIsBlendedAndSwizzledLikeATexel) {
  const Image image = make({.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {1, 1, 1}});
  upload(image, Words{0x000000FF});
  const VkComponentMapping turned{VK_COMPONENT_SWIZZLE_G, VK_COMPONENT_SWIZZLE_R,
                                  VK_COMPONENT_SWIZZLE_ONE};
  VkImageView texels =
      view(image, VK_IMAGE_VIEW_TYPE_2D, [&](auto& info) { info.components = turned; });
  for (const VkFormat format : {VK_FORMAT_UNDEFINED, image.format}) {
    const VkSamplerBorderColorComponentMappingCreateInfoEXT mapping{
        VK_STRUCTURE_TYPE_SAMPLER_BORDER_COLOR_COMPONENT_MAPPING_CREATE_INFO_EXT, nullptr, turned};
    const VkSamplerCustomBorderColorCreateInfoEXT color{
        VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT,
        &mapping,
        {{0.2F, 0.4F, 0.6F, 0.8F}},
        format};
    VkSamplerCreateInfo info = linear(VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER, &color);
    info.borderColor = VK_BORDER_COLOR_FLOAT_CUSTOM_EXT;
    const Floats found = dispatch(R"(
      layout(binding = 1) uniform sampler2D s;
      void main() { put(textureLod(s, vec2(3), 0)); put(textureLod(s, vec2(1, 0.5), 0)); })",
                                  {sampled(texels, sampler(info))});
    EXPECT_THAT(found, are_near({0.4F, 0.2F, 1, 0.8F, 0.2F, 0.6F, 1, 0.4F}, 0.005F));
  }
}

TEST_F(ImageSampler, ReducesToTheLeastOrTheGreatest) {
  const Image image = make({.format = VK_FORMAT_R32_SFLOAT, .extent = {2, 2, 1}});
  upload(image, Floats{3, 9, 1, 5});
  std::vector<Binding> bindings;
  for (const auto mode : {VK_SAMPLER_REDUCTION_MODE_MIN, VK_SAMPLER_REDUCTION_MODE_MAX}) {
    const VkSamplerReductionModeCreateInfo reduction{
        VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO, nullptr, mode};
    bindings.push_back(sampled(view(image), sampler(linear(edge, &reduction))));
  }
  const Floats found = dispatch(R"(
    layout(binding = 1) uniform sampler2D least;
    layout(binding = 2) uniform sampler2D greatest;
    void both(vec2 at) { put(textureLod(least, at, 0).x); put(textureLod(greatest, at, 0).x); }
    void main() { both(vec2(0.5)); both(vec2(0.25, 0.5)); })",
                                bindings);
  EXPECT_THAT(found, ElementsAre(1, 9, 1, 3));
}

TEST_F(ImageSampler, ACubeMayHaveSeams) {
  const Image cube = make({.format = VK_FORMAT_R32_SFLOAT,
                           .extent = {1, 1, 1},
                           .layers = 6,
                           .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT});
  upload(cube, ramp<float>(6));
  VkSamplerCreateInfo info = linear(edge);
  info.flags = VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT;
  const Floats found = dispatch(R"(
    layout(binding = 1) uniform samplerCube s;
    void main() { put(textureLod(s, vec3(0.5, 0, 1), 0).x); })",
                                {sampled(view(cube, VK_IMAGE_VIEW_TYPE_CUBE), sampler(info))});
  EXPECT_THAT(found, ElementsAre(4));
}

TEST_F(OwnImageSampler, AnisotropyKeepsStripesThatRunAlongTheFootprint) {
  const Image image = make({.format = VK_FORMAT_R32_SFLOAT, .extent = {2, 2, 1}, .levels = 2});
  upload(image, Floats{0, 1, 0, 1});
  upload(image, Floats{0.5}, 1);
  VkSamplerCreateInfo info = linear(edge);
  info.maxAnisotropy = 16;
  for (const VkBool32 enabled : {VK_FALSE, VK_TRUE}) {
    info.anisotropyEnable = enabled;
    const Floats found = dispatch(R"(
      layout(binding = 1) uniform sampler2D s;
      void main() { put(textureGrad(s, vec2(0.75, 0.5), vec2(0.5, 0), vec2(0, 4)).x); })",
                                  {sampled(view(image), sampler(info))});
    EXPECT_THAT(found, ElementsAre(enabled == VK_TRUE ? 1 : 0.5));
  }
}

TEST_F(ImageSampler, NullDescriptorsReadAsZeroAndTakeNoWrites) {
  const Floats found = dispatch(R"(
    layout(binding = 1) uniform sampler2D s;
    layout(binding = 2, r32f) uniform image2D image;
    layout(binding = 3) uniform textureBuffer texels;
    void main() {
      imageStore(image, ivec2(0), vec4(1));
      put(textureLod(s, vec2(0.5), 0).xyz);
      put(vec3(textureSize(s, 0), textureQueryLevels(s)));
      put(vec2(imageLoad(image, ivec2(0)).x, texelFetch(texels, 0).x));
    })",
                                {sampled(VK_NULL_HANDLE, sampler()),
                                 storage(VK_NULL_HANDLE),
                                 {VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER}});
  EXPECT_EQ(found, Floats(8));
}

/// Many threads, so that vectors of them meet the edges and the seams.
TEST_F(ImageSampler, FiltersBytesInEveryLane) {
  constexpr int width = 5;
  const Image image = make({.format = VK_FORMAT_R8_UNORM, .extent = {width, 1, 1}});
  const std::vector<std::uint8_t> texels{10, 250, 40, 0, 130};
  upload(image, texels);
  const Floats found =
      dispatch(R"(
    layout(local_size_x = 64) in;
    layout(binding = 1) uniform sampler2D s;
    void main() {
      uint i = gl_LocalInvocationIndex;
      results[i] = textureLod(s, vec2((i / 4.0 + 0.5) / 5 - 1, 0.5), 0).x * 255;
      if (i == 0) count = 64;
    })",
               {sampled(view(image), sampler(linear(VK_SAMPLER_ADDRESS_MODE_REPEAT)))});
  Floats expected;
  for (int i = 0; i < 64; ++i) {
    const int left = texels[i / 4 % width];
    const int right = texels[(i / 4 + 1) % width];
    expected.push_back(static_cast<float>(4 * left + i % 4 * (right - left)) / 4);
  }
  EXPECT_THAT(found, are_near(expected, 2));
}

TEST_F(ImageSampler, EachLaneHasItsOwnLevels) {
  const Image image = make({.format = VK_FORMAT_R32_SFLOAT, .extent = {8, 1, 1}, .levels = 4});
  for (std::uint32_t level = 0; level < 4; ++level)
    upload(image, Floats(8, static_cast<float>(level)), level);
  VkSamplerCreateInfo info = linear(edge);
  info.mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR;
  const Floats found = dispatch(R"(
    layout(local_size_x = 64) in;
    layout(binding = 1) uniform sampler2D s;
    void main() {
      uint i = gl_LocalInvocationIndex;
      results[i] = textureLod(s, vec2(i / 64.0), i % 13 / 4.0).x;
      if (i == 0) count = 64;
    })",
                                {sampled(view(image), sampler(info))});
  Floats expected;
  for (int i = 0; i < 64; ++i) expected.push_back(static_cast<float>(i % 13) / 4);
  EXPECT_THAT(found, are_near(expected, 0.01F));
}

}  // namespace
}  // namespace wavekiln::test
