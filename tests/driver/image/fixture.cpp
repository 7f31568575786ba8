// Everything lies in the first type of memory, which a CPU's driver maps.
#include "driver/image/fixture.h"

#include <cstdlib>
#include <iostream>

#include "scratch.h"

namespace {

void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("VkResult " + std::to_string(result));
}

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
  const wavekiln::test::ScratchFolder folder;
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

void order_everything(VkCommandBuffer commands, VkPipelineStageFlags before) {
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr,
                                VK_ACCESS_MEMORY_WRITE_BIT,
                                VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, before, 0, 1, &barrier, 0,
                       nullptr, 0, nullptr);
}

}  // namespace

template <class Info, class Handle>
Handle ImageFixture::own(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*,
                                            Handle*),
                         void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*),
                         const Info& info) {
  Handle handle{};
  check(create(device, &info, nullptr, &handle));
  cleanups_.emplace_back([=, this] { destroy(device, handle, nullptr); });
  return handle;
}

ImageFixture::ImageFixture() {
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo instance{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                      .pApplicationInfo = &application};
  check(vkCreateInstance(&instance, nullptr, &instance_));
  std::uint32_t count = 1;
  vkEnumeratePhysicalDevices(instance_, &count, &physical);
  if (physical == VK_NULL_HANDLE) throw std::runtime_error("the loader finds no device");
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(physical, &properties);
  std::cout << "On " << properties.deviceName << '\n';

  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  VkPhysicalDeviceVulkan13Features newest{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                          &atomics};
  VkPhysicalDeviceVulkan12Features newer{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                         &newest};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &newer};
  vkGetPhysicalDeviceFeatures2(physical, &features);
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                      .queueCount = 1,
                                      .pQueuePriorities = &priority};
  const char* const extension = VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME;
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pNext = &features,
                                .queueCreateInfoCount = 1,
                                .pQueueCreateInfos = &queue,
                                .enabledExtensionCount = 1,
                                .ppEnabledExtensionNames = &extension};
  check(vkCreateDevice(physical, &info, nullptr, &device));
  pool_ =
      own(vkCreateCommandPool, vkDestroyCommandPool, {VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO});
}

ImageFixture::~ImageFixture() {
  for (; !cleanups_.empty(); cleanups_.pop_back()) cleanups_.back()();
  vkDestroyDevice(device, nullptr);
  vkDestroyInstance(instance_, nullptr);
}

VkBufferImageCopy ImageFixture::Image::region(std::uint32_t level) const {
  const auto halved = [&](std::uint32_t side) { return std::max(side >> level, 1U); };
  return {.imageSubresource = {aspects, level, 0, layers},
          .imageExtent = {halved(extent.width), halved(extent.height), halved(extent.depth)}};
}

std::pair<VkDeviceMemory, std::byte*> ImageFixture::allocate(
    const VkMemoryRequirements& requirements) {
  VkDeviceMemory memory = own(vkAllocateMemory, vkFreeMemory,
                              {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, requirements.size});
  void* data = nullptr;
  check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &data));
  std::memset(data, 0, requirements.size);
  return {memory, static_cast<std::byte*>(data)};
}

ImageFixture::Buffer ImageFixture::make_buffer(std::size_t bytes) {
  VkBuffer buffer =
      own(vkCreateBuffer, vkDestroyBuffer,
          {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
           .size = bytes,
           .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                    VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                    VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_BUFFER_BIT});
  VkMemoryRequirements requirements{};
  vkGetBufferMemoryRequirements(device, buffer, &requirements);
  const auto [memory, data] = allocate(requirements);
  check(vkBindBufferMemory(device, buffer, memory, 0));
  return {buffer, data};
}

ImageFixture::Image ImageFixture::make(Image image) {
  image.handle =
      own(vkCreateImage, vkDestroyImage,
          {VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO, nullptr, image.flags, image.type, image.format,
           image.extent, image.levels, image.layers, image.samples, image.tiling,
           image.usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  VkMemoryRequirements requirements{};
  vkGetImageMemoryRequirements(device, image.handle, &requirements);
  const auto [memory, data] = allocate(requirements);
  check(vkBindImageMemory(device, image.handle, memory, 0));
  image.data = data;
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
  return own(vkCreateImageView, vkDestroyImageView, info);
}

VkBufferView ImageFixture::view(const Buffer& buffer, VkFormat format, VkDeviceSize offset,
                                VkDeviceSize bytes) {
  return own(vkCreateBufferView, vkDestroyBufferView,
             {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, buffer.handle, format, offset,
              bytes});
}

VkSampler ImageFixture::sampler(VkSamplerCreateInfo info) {
  info.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO;
  return own(vkCreateSampler, vkDestroySampler, info);
}

VkResult ImageFixture::try_to_run(const std::function<void(VkCommandBuffer)>& record) {
  const VkCommandBufferAllocateInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
                                         .commandPool = pool_,
                                         .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &info, &commands));
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  check(vkBeginCommandBuffer(commands, &begin));
  record(commands);
  order_everything(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT);
  if (const VkResult result = vkEndCommandBuffer(commands); result != VK_SUCCESS) return result;
  VkQueue queue = VK_NULL_HANDLE;
  vkGetDeviceQueue(device, 0, 0, &queue);
  const VkSubmitInfo submit{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
  check(vkQueueWaitIdle(queue));
  return VK_SUCCESS;
}

ImageFixture::Shader ImageFixture::compile(const std::string& glsl,
                                           const std::vector<Binding>& bindings) {
  std::vector<VkDescriptorSetLayoutBinding> slots{
      {0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT}};
  for (const Binding& binding : bindings) {
    slots.push_back({slots.back().binding + 1, binding.type,
                     std::max(static_cast<std::uint32_t>(binding.images.size()), 1U),
                     VK_SHADER_STAGE_COMPUTE_BIT});
  }
  Shader shader{};
  shader.set_layout = own(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                          {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                           slots.back().binding + 1, slots.data()});
  shader.layout =
      own(vkCreatePipelineLayout, vkDestroyPipelineLayout,
          {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &shader.set_layout});
  const Words words = spirv_of(glsl);
  VkShaderModule module = own(
      vkCreateShaderModule, vkDestroyShaderModule,
      {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size() * 4, words.data()});
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0,
                VK_SHADER_STAGE_COMPUTE_BIT, module, "main"},
      .layout = shader.layout};
  check(vkCreateComputePipelines(device, VK_NULL_HANDLE, 1, &info, nullptr, &shader.pipeline));
  cleanups_.emplace_back([=, this] { vkDestroyPipeline(device, shader.pipeline, nullptr); });
  return shader;
}

Floats ImageFixture::dispatch(const Shader& shader, const std::vector<Binding>& bindings) {
  std::vector<VkDescriptorPoolSize> sizes{{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}};
  for (const Binding& binding : bindings) sizes.push_back({binding.type, 128});
  VkDescriptorPool pool = own(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                              {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1,
                               static_cast<std::uint32_t>(sizes.size()), sizes.data()});
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
                                         pool, 1, &shader.set_layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(device, &info, &set));
  const Buffer results = make_buffer(4096);
  const VkDescriptorBufferInfo whole{results.handle, 0, VK_WHOLE_SIZE};
  VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                             .dstSet = set,
                             .descriptorCount = 1,
                             .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                             .pBufferInfo = &whole};
  vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  for (const Binding& binding : bindings) {
    ++write.dstBinding;
    write.descriptorCount = std::max(static_cast<std::uint32_t>(binding.images.size()), 1U);
    write.descriptorType = binding.type;
    write.pImageInfo = binding.images.data();
    write.pTexelBufferView = &binding.texels;
    vkUpdateDescriptorSets(device, 1, &write, 0, nullptr);
  }
  run([&](VkCommandBuffer commands) {
    vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, shader.pipeline);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, shader.layout, 0, 1, &set, 0,
                            nullptr);
    vkCmdDispatch(commands, 1, 1, 1);
  });
  const auto* const floats = reinterpret_cast<const float*>(results.data) + 1;
  return {floats, floats + *reinterpret_cast<const std::uint32_t*>(results.data)};
}
