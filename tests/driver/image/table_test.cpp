// Arrays of images, samplers and texel buffers that are too long to have code for each element.
#include "driver/image/fixture.h"

namespace wavekiln::test {
namespace {

using testing::ElementsAre;

class ImageShaderTables : public ImageFixture {
 protected:
  /// Two texels, `first` and two more, in a format of floats or of bytes that stand for n / 255.
  VkImageView pair(bool floats, std::uint8_t first) {
    const Image image = make({floats ? VK_FORMAT_R32_SFLOAT : VK_FORMAT_R8_UNORM, {2, 1, 1}});
    const std::vector<std::uint8_t> bytes{first, static_cast<std::uint8_t>(first + 2)};
    if (floats) {
      upload(image, Floats{static_cast<float>(bytes[0]) / 255, static_cast<float>(bytes[1]) / 255});
    } else {
      upload(image, bytes);
    }
    return view(image);
  }

  /// Without a filter, a sample at the middle of a pair takes the second texel.
  VkSampler filter(bool linear) {
    return sampler({.magFilter = linear ? VK_FILTER_LINEAR : VK_FILTER_NEAREST});
  }
};

TEST_F(ImageShaderTables, EachThreadSamplesWithItsOwnFormatAndFilter) {
  Binding all{VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER};
  Floats expected;
  for (std::uint8_t i = 0; i < 20; ++i) {
    all.images.push_back({filter(i % 3 == 0), pair(i % 2 == 0, 10 * i), general});
    expected.push_back(static_cast<float>(10 * i + (i % 3 == 0 ? 1 : 2)));
  }
  const Shader shader = compile(R"(
    layout(local_size_x = 20) in;
    layout(binding = 1) uniform sampler2D textures[];
    void main() {
      uint i = gl_LocalInvocationIndex;
      results[i] = 255 * textureLod(textures[nonuniformEXT(i)], vec2(0.5), 0).x;
      if (i == 0) count = 20;
    })",
                                {all});
  EXPECT_THAT(dispatch(shader, {all}), are_near(expected, 0.05F));
  std::ranges::reverse(all.images);
  std::ranges::reverse(expected);
  EXPECT_THAT(dispatch(shader, {all}), are_near(expected, 0.05F));
}

TEST_F(ImageShaderTables, ImagesAndSamplersArePickedApartAndHaveTheirOwnLevelsAndBounds) {
  Binding images{VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE};
  Binding samplers{VK_DESCRIPTOR_TYPE_SAMPLER};
  for (std::uint32_t i = 0; i < 9; ++i) {
    const Image image =
        make({.format = VK_FORMAT_R32_SFLOAT, .extent = {4 + 4 * i, 1, 1}, .levels = 3});
    for (std::uint32_t level = 0; level < 3; ++level)
      upload(image, Floats((4 + 4 * i) >> level, static_cast<float>(10 * i + level)), level);
    images.images.push_back({VK_NULL_HANDLE, view(image), general});
    samplers.images.push_back({sampler({.minLod = static_cast<float>(i % 3), .maxLod = 8})});
  }
  EXPECT_THAT(dispatch(R"(
    layout(local_size_x = 3) in;
    layout(binding = 1) uniform texture2D images[];
    layout(binding = 2) uniform sampler samplers[];
    void main() {
      uint i = gl_LocalInvocationIndex;
      results[i] = textureLod(nonuniformEXT(sampler2D(images[4 * i], samplers[8 - i])), vec2(0.5), 0).x;
      results[3 + i] = textureSize(images[nonuniformEXT(4 * i)], 1).x;
      if (i == 0) count = 6;
    })",
                       {images, samplers}),
              ElementsAre(2, 41, 80, 2, 10, 18));
}

TEST_F(ImageShaderTables, AnAtomicIsNotRefusedForAnImageThatItNeverReaches) {
  for (const std::uint32_t count : {2U, 12U}) {
    Binding all{VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    std::vector<Image> images;
    for (std::uint32_t i = 0; i < count; ++i) {
      images.push_back(make({.format = i == 0 ? VK_FORMAT_R8_UINT : VK_FORMAT_R32_UINT,
                             .extent = {2, 1, 1},
                             .usage = VK_IMAGE_USAGE_STORAGE_BIT}));
      upload(images.back(), Words{i, 0});
      all.images.push_back({VK_NULL_HANDLE, view(images.back()), general});
    }
    dispatch("const uint last = " + std::to_string(count - 1) + R"(;
      layout(local_size_x = 8) in;
      layout(binding = 1, r32ui) uniform uimage2D images[];
      void main() {
        imageAtomicAdd(images[last + count], ivec2(0), 1);
        if (gl_LocalInvocationIndex == 0) imageStore(images[last + count], ivec2(1, 0), uvec4(7));
      })",
             {all});
    EXPECT_THAT(download<std::uint32_t>(images.back(), 2), ElementsAre(count - 1 + 8, 7));
  }
}

class OwnImageTables : public ImageShaderTables {};

TEST_F(OwnImageTables, TexelBuffersOfANewFormatMayBeWrittenAfterTheyAreBoundAndUsed) {
  constexpr VkDescriptorType texels = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;
  const std::vector<VkDescriptorBindingFlags> flags{
      VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT | VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT, 0};
  const VkDescriptorSetLayoutBindingFlagsCreateInfo chain{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 2, flags.data()};
  const Layout of = layout({VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, texels}, {1, 3000},
                           VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT, &chain);
  const Buffer told = buffer(Words(2));
  VkDescriptorSet set = storage_set(of, {told.whole()});
  VkPipeline code = pipeline("texel_buffers", of);
  VkCommandBuffer recorded = record([&](VkCommandBuffer commands) {
    bind(commands, code, of, set);
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
  });
  const auto read_after_writing = [&](std::uint32_t element, VkFormat format) {
    VkBufferView words = view(buffer({0x04030201, 9}), format, 0, 8);
    const VkWriteDescriptorSet one{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   nullptr,
                                   set,
                                   1,
                                   element,
                                   1,
                                   texels,
                                   nullptr,
                                   nullptr,
                                   &words};
    vkUpdateDescriptorSets(device, 1, &one, 0, nullptr);
    told.words[0] = 2999;
    told.words[1] = 7;
    submit(recorded);
    check(vkQueueWaitIdle(queue));
    return told.contents();
  };
  EXPECT_THAT(read_after_writing(2999, VK_FORMAT_R32_UINT), ElementsAre(9, 0));
  EXPECT_THAT(read_after_writing(7, VK_FORMAT_R8_UINT), ElementsAre(9, 2));
  EXPECT_THAT(read_after_writing(2999, VK_FORMAT_R16_UINT), ElementsAre(0x0403, 2));
}

}  // namespace
}  // namespace wavekiln::test
