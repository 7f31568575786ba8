// A test's GLSL stands beside what it expects, so it is compiled when the test runs.
#include "driver/image/fixture.h"

#include <bit>
#include <cstdlib>

#include "scratch.h"

namespace wavekiln::test {
namespace {

constexpr std::string_view prelude = R"(#version 460
#extension GL_EXT_samplerless_texture_functions : enable
#extension GL_EXT_shader_image_load_formatted : enable
#extension GL_EXT_shader_atomic_float : enable
#extension GL_EXT_nonuniform_qualifier : enable
#extension GL_ARB_sparse_texture_clamp : enable
layout(binding = 0) buffer Results { uint count; float results[]; };
void put(float x) { results[count++] = x; }
void put(vec2 v) { put(v.x); put(v.y); }
void put(vec3 v) { put(v.xy); put(v.z); }
void put(vec4 v) { put(v.xy); put(v.zw); }
)";

Words spirv_of(const std::string& glsl) {
  const ScratchFolder folder;
  folder.write("test.comp", std::string(prelude) + glsl);
  const std::string source = folder.path("test.comp");
  const std::string command = std::string("'") + WAVEKILN_GLSLANG +
                              "' --quiet --target-env vulkan1.2 '" + source + "' -o '" + source +
                              ".spv'";
  if (std::system(command.c_str()) != 0) throw std::runtime_error("the GLSL does not compile");
  const std::string bytes = folder.read("test.comp.spv");
  Words words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), words.size() * 4);
  return words;
}

}  // namespace

VkBufferImageCopy ImageFixture::Image::region(std::uint32_t level) const {
  const auto halved = [&](std::uint32_t side) { return std::max(side >> level, 1U); };
  return {.imageSubresource = {aspects, level, 0, layers},
          .imageExtent = {halved(extent.width), halved(extent.height), halved(extent.depth)}};
}

ImageFixture::Image ImageFixture::make(Image image) {
  image.handle =
      make(vkCreateImage, vkDestroyImage,
           {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, nullptr, image.flags, image.type, image.format,
            image.extent, image.levels, image.layers, image.samples, image.tiling,
            image.usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  std::vector<VkBindImagePlaneMemoryInfo> planes(std::max(image.disjoint_planes, 1U));
  std::vector<VkBindImageMemoryInfo> bindings;
  for (VkBindImagePlaneMemoryInfo& plane : planes) {
    const auto aspect =
        static_cast<VkImageAspectFlagBits>(VK_IMAGE_ASPECT_PLANE_0_BIT << bindings.size());
    plane = {VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO, nullptr, aspect};
    const VkImagePlaneMemoryRequirementsInfo which{
        VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO, nullptr, aspect};
    const bool disjoint = image.disjoint_planes != 0;
    const VkImageMemoryRequirementsInfo2 question{
        VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2, disjoint ? &which : nullptr,
        image.handle};
    VkMemoryRequirements2 answer{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    vkGetImageMemoryRequirements2(device, &question, &answer);
    bindings.push_back({VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, disjoint ? &plane : nullptr,
                        image.handle, allocate(answer.memoryRequirements)});
  }
  check(vkBindImageMemory2(device, static_cast<std::uint32_t>(bindings.size()), bindings.data()));
  void* data = nullptr;
  check(vkMapMemory(device, bindings[0].memory, 0, VK_WHOLE_SIZE, 0, &data));
  image.data = static_cast<std::byte*>(data);
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .newLayout = general,
                                     .image = image.handle,
                                     .subresourceRange = {image.aspects, 0, ~0U, 0, ~0U}};
  run([&](VkCommandBuffer commands) {
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                         &barrier);
  });
  return image;
}

VkImageView ImageFixture::view(const Image& image, VkImageViewType type,
                               const std::function<void(VkImageViewCreateInfo&)>& change) {
  VkImageViewCreateInfo info{VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                             nullptr,
                             0,
                             image.handle,
                             type,
                             image.format,
                             {},
                             image.all()};
  if (change) change(info);
  return make(vkCreateImageView, vkDestroyImageView, info);
}

VkBufferView ImageFixture::view(const Buffer& buffer, VkFormat format, VkDeviceSize offset,
                                VkDeviceSize bytes) {
  return make(vkCreateBufferView, vkDestroyBufferView,
              {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, buffer.handle, format, offset,
               bytes});
}

VkSampler ImageFixture::sampler(VkSamplerCreateInfo info) {
  info.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO;
  return make(vkCreateSampler, vkDestroySampler, info);
}

ImageFixture::Shader ImageFixture::compile(const std::string& glsl,
                                           const std::vector<Binding>& bindings) {
  std::vector types{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER};
  Words counts{1};
  std::vector<const VkSampler*> immutable{nullptr};
  for (const Binding& binding : bindings) {
    types.push_back(binding.type);
    immutable.push_back(binding.immutable ? &binding.images[0].sampler : nullptr);
    counts.push_back(std::max(static_cast<std::uint32_t>(binding.images.size()), 1U));
  }
  const Layout of = layout(types, counts, 0, nullptr, immutable);
  return {of, pipeline(pipeline_info(spirv_of(glsl), of))};
}

Floats ImageFixture::dispatch(const Shader& shader, const std::vector<Binding>& bindings) {
  const Buffer results = buffer(Words(1024));
  VkDescriptorSet set = storage_set(shader.layout, {results.whole()});
  VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, .dstSet = set};
  for (const Binding& binding : bindings) {
    ++write.dstBinding;
    write.descriptorCount = std::max(static_cast<std::uint32_t>(binding.images.size()), 1U);
    write.descriptorType = binding.type;
    write.pImageInfo = binding.images.data();
    write.pTexelBufferView = &binding.texels;
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }
  run([&](VkCommandBuffer commands) {
    bind(commands, shader.pipeline, shader.layout, set);
    vkCmdDispatch(commands, 1, 1, 1);
  });
  Floats found;
  for (const std::uint32_t word : results.words.subspan(1, results.words[0]))
    found.push_back(std::bit_cast<float>(word));
  return found;
}

}  // namespace wavekiln::test
