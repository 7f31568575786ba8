// Each of SPIR-V's image instructions, on texels that count up so that results can be worked out by
// hand. tests/raster has the filters in depth.
#include "driver/image/fixture.h"

namespace wavekiln::test {
namespace {

using ImageShader = ImageFixture;
using testing::ElementsAre;

constexpr VkFormat r32f = VK_FORMAT_R32_SFLOAT;
constexpr VkImageUsageFlags for_storage = VK_IMAGE_USAGE_STORAGE_BIT;

VkSamplerCreateInfo linear(VkSamplerAddressMode mode = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE) {
  return {.magFilter = VK_FILTER_LINEAR,
          .minFilter = VK_FILTER_LINEAR,
          .mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR,
          .addressModeU = mode,
          .addressModeV = mode,
          .addressModeW = mode,
          .maxLod = VK_LOD_CLAMP_NONE};
}

TEST_F(ImageShader, SamplesGathersAndFetchesThroughLevels) {
  const Image image = make({.format = r32f, .extent = {4, 4, 1}, .levels = 3});
  upload(image, ramp<float>(16));
  upload(image, ramp<float>(4, 100), 1);
  upload(image, Floats{200}, 2);
  const Floats found = dispatch(R"(
    layout(binding = 1) uniform sampler2D s;
    void main() {
      vec2 middle = vec2(0.5);
      put(textureLod(s, middle, 0).x);
      put(textureLod(s, middle, 1.5).x);
      put(textureLodOffset(s, middle, 0, ivec2(1, -1)).x);
      put(textureProjLod(s, vec3(0.25, 0.75, 2), 0).x);
      put(textureGrad(s, middle, vec2(0.5, 0), vec2(0, 0.25)).x);
      put(textureGradOffset(s, vec2(0.25), vec2(0.5, 0), vec2(0), ivec2(1, 0)).x);
      put(textureGradClampARB(s, middle, vec2(0.1, 0), vec2(0), 2).x);
      put(texelFetchOffset(s, ivec2(0, 1), 1, ivec2(1, 0)).x);
      put(vec2(textureSize(s, 1).x, textureQueryLevels(s)));
      put(textureGather(s, middle));
      put(textureGatherOffset(s, middle, ivec2(count - 15, 0)));
      put(textureGatherOffsets(s, middle, ivec2[](ivec2(0), ivec2(1, 0), ivec2(0, 2), ivec2(-1))));
      put(textureGather(s, middle, 3).x);
    })",
                                {sampled(view(image), sampler(linear()))});
  EXPECT_THAT(found, are_near({7.5, 150.75, 4.5, 4, 101.5, 101, 200, 103, 2, 3,  //
                               9,   10,     6,   5, 8,     9,   5,   4,   5, 6, 13, 0, 1}));
}

TEST_F(ImageShader, SamplesRowsLayersVolumesAndCubes) {
  const Image rows =
      make({.format = r32f, .extent = {2, 1, 1}, .layers = 3, .type = VK_IMAGE_TYPE_1D});
  const Image volume =
      make({.format = r32f, .extent = {2, 2, 4}, .levels = 2, .type = VK_IMAGE_TYPE_3D});
  const Image cubes = make({.format = r32f,
                            .extent = {1, 1, 1},
                            .layers = 13,
                            .flags = VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT});
  upload(rows, ramp<float>(6));
  upload(volume, ramp<float>(16));
  upload(volume, Floats{50, 60}, 1);
  upload(cubes, ramp<float>(13, -1));
  const auto skip_a_layer = [](auto& info) { info.subresourceRange = {1, 0, 1, 1, 12}; };
  VkSampler filter = sampler(linear());
  const Floats found =
      dispatch(R"(
    layout(binding = 1) uniform sampler1DArray rows;
    layout(binding = 2) uniform sampler3D volume;
    layout(binding = 3) uniform samplerCubeArray cubes;
    void main() {
      put(textureLod(rows, vec2(0.5, 1.2), 0).x);
      put(texelFetch(rows, ivec2(1, 2), 0).x);
      put(textureLod(volume, vec3(0.5), 0).x);
      put(textureLod(volume, vec3(0.5), 1).x);
      put(textureLod(cubes, vec4(0, -3, 0, 1), 0).x);
      put(textureLod(cubes, vec4(0.5, 0, 1, 0), 0).x);
      put(vec2(textureSize(rows, 0)));
      put(vec3(textureSize(volume, 1)));
      put(vec3(textureSize(cubes, 0)));
    })",
               {sampled(view(rows, VK_IMAGE_VIEW_TYPE_1D_ARRAY), filter),
                sampled(view(volume, VK_IMAGE_VIEW_TYPE_3D), filter),
                sampled(view(cubes, VK_IMAGE_VIEW_TYPE_CUBE_ARRAY, skip_a_layer), filter)});
  EXPECT_THAT(found, are_near({2.5, 5, 7.5, 55, 9, 3, 2, 3, 1, 1, 2, 1, 1, 2}));
}

TEST_F(ImageShader, ComparesDepthsAndReadsStencil) {
  Image image = make({.format = VK_FORMAT_D32_SFLOAT_S8_UINT,
                      .extent = {2, 2, 1},
                      .aspects = VK_IMAGE_ASPECT_DEPTH_BIT | VK_IMAGE_ASPECT_STENCIL_BIT});
  image.aspects = VK_IMAGE_ASPECT_STENCIL_BIT;
  upload(image, ramp<std::uint8_t>(4, 7));
  VkImageView stencil = view(image);
  image.aspects = VK_IMAGE_ASPECT_DEPTH_BIT;
  upload(image, Floats{0.125, 0.375, 0.625, 0.875});
  VkSamplerCreateInfo less = linear();
  less.compareEnable = VK_TRUE;
  less.compareOp = VK_COMPARE_OP_LESS;
  const Floats found = dispatch(R"(
    layout(binding = 1) uniform sampler2DShadow depth;
    layout(binding = 2) uniform usampler2D stencil;
    void main() {
      put(textureLod(depth, vec3(0.5, 0.5, 0.25), 0));
      put(textureProjLod(depth, vec4(1, 1, 1.5, 2), 0));
      put(textureGather(depth, vec2(0.5), 0.25));
      put(float(textureLod(stencil, vec2(0.25, 0.75), 0).x));
    })",
                                {sampled(view(image), sampler(less)), sampled(stencil, sampler())});
  EXPECT_THAT(found, are_near({0.75, 0.25, 1, 1, 1, 0, 9}));
}

TEST_F(ImageShader, OnePipelineServesEachSamplerAndViewInTurn) {
  const Image image = make({.format = VK_FORMAT_R32G32_SFLOAT, .extent = {4, 1, 1}});
  upload(image, ramp<float>(8, 10));
  VkImageView plain = view(image);
  VkImageView swizzled = view(image, VK_IMAGE_VIEW_TYPE_2D, [](auto& info) {
    info.components = {VK_COMPONENT_SWIZZLE_G, VK_COMPONENT_SWIZZLE_ONE};
  });
  const auto with = [&](VkImageView texels, VkSamplerAddressMode mode) {
    VkSamplerCreateInfo info = linear(mode);
    info.borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE;
    return std::vector<Binding>{{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, {{nullptr, texels, general}}},
                                {VK_DESCRIPTOR_TYPE_SAMPLER, {{sampler(info)}}}};
  };
  const Shader shader = compile(R"(
    layout(binding = 1) uniform texture2D t;
    layout(binding = 2) uniform sampler s;
    void main() { put(textureLod(sampler2D(t, s), vec2(-0.375, 0.5), 0).xy); })",
                                with(plain, {}));
  for (int round = 0; round < 2; ++round) {
    const std::array<Floats, 5> by_mode{{{14, 15}, {12, 13}, {10, 11}, {1, 1}, {12, 13}}};
    for (std::size_t mode = 0; mode < by_mode.size(); ++mode) {
      EXPECT_EQ(dispatch(shader, with(plain, static_cast<VkSamplerAddressMode>(mode))),
                by_mode[mode]);
    }
    EXPECT_THAT(dispatch(shader, with(swizzled, {})), ElementsAre(15, 1));
  }
}

TEST_F(ImageShader, EachThreadPicksItsOwnDescriptor) {
  Binding all{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER};
  Binding targets{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
  std::vector<Image> written;
  for (int i = 0; i < 3; ++i) {
    const Image image = make({.format = r32f, .extent = {2, 1, 1}});
    upload(image, ramp<float>(2, 10 * i));
    all.images.push_back({i == 1 ? sampler(linear()) : sampler(), view(image), general});
    written.push_back(make({.format = r32f, .extent = {4, 1, 1}, .usage = for_storage}));
    targets.images.push_back({nullptr, view(written.back()), general});
  }
  dispatch(R"(
    layout(local_size_x = 12) in;
    layout(binding = 1) uniform sampler2D sources[3];
    layout(binding = 2, r32f) uniform image2D targets[3];
    void main() {
      int i = int(gl_LocalInvocationIndex);
      vec4 texel = textureLod(sources[nonuniformEXT(i % 3)], vec2(0.625), 0);
      imageStore(targets[nonuniformEXT(i / 4)], ivec2(i % 4, 0), texel);
    })",
           {all, targets});
  EXPECT_THAT(download<float>(written[0], 4), ElementsAre(1, 10.75, 21, 1));
  EXPECT_THAT(download<float>(written[2], 4), ElementsAre(21, 1, 10.75, 21));
}

TEST_F(ImageShader, StoresStayInsideTheViewAndTakeItsFormat) {
  const Image image = make({.format = VK_FORMAT_R32_UINT,
                            .extent = {3, 2, 1},
                            .layers = 3,
                            .usage = for_storage,
                            .flags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT});
  upload(image, Words(18, 7));
  dispatch(R"(
    layout(local_size_x = 16, local_size_y = 8) in;
    layout(binding = 1) uniform image2D target;
    void main() {
      ivec2 at = ivec2(gl_LocalInvocationID.xy) - 3;
      imageStore(target, at, vec4(vec2(at), imageSize(target).x, imageLoad(target, at).x * 255) / 255);
    })",
           {storage(view(image, VK_IMAGE_VIEW_TYPE_2D, [](auto& info) {
             info.format = VK_FORMAT_R8G8B8A8_UNORM;
             info.subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 1, 1};
           }))});
  Words expected(18, 7);
  for (std::uint32_t i = 0; i < 6; ++i) expected[6 + i] = 0x07030000 | i / 3 << 8 | i % 3;
  EXPECT_EQ(download<std::uint32_t>(image, 18), expected);
}

TEST_F(ImageShader, AtomicsCountEveryThread) {
  const Image integers =
      make({.format = VK_FORMAT_R32_SINT, .extent = {4, 1, 1}, .usage = for_storage});
  const Image reals = make({.format = r32f, .extent = {2, 1, 1}, .usage = for_storage});
  const Buffer counters = buffer_of(Words(2));
  upload(integers, Words(4));
  upload(reals, Floats(2));
  dispatch(
      R"(
    layout(local_size_x = 50) in;
    layout(binding = 1, r32i) uniform iimage2D integers;
    layout(binding = 2, r32f) uniform image2D reals;
    layout(binding = 3, r32ui) uniform uimageBuffer counters;
    void main() {
      int i = int(gl_LocalInvocationIndex);
      imageAtomicAdd(integers, ivec2(i % 2 * 9, 0), 2);
      imageAtomicMin(integers, ivec2(1, 0), 10 - i);
      if (imageAtomicCompSwap(integers, ivec2(2, 0), 0, 5) == 0) imageAtomicAdd(integers, ivec2(3, 0), 1);
      imageAtomicAdd(reals, ivec2(i & 1, 0), 0.5);
      imageAtomicMax(counters, i % 3, i);
    })",
      {storage(view(integers)),
       storage(view(reals)),
       {VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER, {}, view(counters, VK_FORMAT_R32_UINT, 0, 8)}});
  EXPECT_THAT(download<int>(integers, 4), ElementsAre(50, -39, 5, 1));
  EXPECT_THAT(download<float>(reals, 2), ElementsAre(12.5, 12.5));
  EXPECT_THAT(counters.contents(), ElementsAre(48, 49));
}

TEST_F(ImageShader, ATexelBufferEndsWithItsRange) {
  const Buffer buffer = buffer_of(ramp<std::int16_t>(32, -16));
  const Floats found = dispatch(
      R"(
    layout(binding = 1) uniform itextureBuffer texels;
    void main() {
      put(vec4(texelFetch(texels, 2)));
      put(vec3(texelFetch(texels, 3).x, texelFetch(texels, -1).x, textureSize(texels)));
    })",
      {{VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, {}, view(buffer, VK_FORMAT_R16G16_SINT, 16, 12)}});
  EXPECT_THAT(found, ElementsAre(-4, -3, 0, 1, 0, 0, 3));
}

TEST_F(ImageShader, EachSampleHasItsOwnPlace) {
  const Image image = make({.format = VK_FORMAT_R32_UINT,
                            .extent = {2, 2, 1},
                            .layers = 2,
                            .usage = for_storage,
                            .samples = VK_SAMPLE_COUNT_4_BIT});
  run([&](VkCommandBuffer commands) {
    const VkClearColorValue color{.uint32 = {6}};
    const VkImageSubresourceRange all = image.all();
    vkCmdClearColorImage(commands, image.handle, general, &color, 1, &all);
  });
  const Floats found = dispatch(R"(
    layout(binding = 1, r32ui) uniform uimage2DMSArray image;
    void main() {
      imageStore(image, ivec3(1, 0, 1), 2, uvec4(20));
      imageAtomicAdd(image, ivec3(1, 0, 0), 3, 3);
      for (int i = 0; i < 8; ++i) put(float(imageLoad(image, ivec3(1, 0, i / 4), i % 4).x));
      put(float(imageSamples(image)));
    })",
                                {storage(view(image, VK_IMAGE_VIEW_TYPE_2D_ARRAY))});
  EXPECT_THAT(found, ElementsAre(6, 6, 6, 9, 6, 6, 20, 6, 4));
}

}  // namespace
}  // namespace wavekiln::test
