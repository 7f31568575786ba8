// Plain Vulkan, as an application would write it.
#include "driver/harness.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <utility>

#include "support/file.h"

namespace wavekiln::test {
namespace {

/// Each with what the device says of it, from the first on.
class AllFeatures {
 public:
  explicit AllFeatures(VkPhysicalDevice physical, void* more = nullptr) {
    matrices.pNext = more;
    vkGetPhysicalDeviceFeatures2(physical, &core);
  }

  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrices{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT, &matrices};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES,
                                       &atomics};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES, &v13};
  VkPhysicalDeviceVulkan11Features v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_FEATURES, &v12};
  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &v11};
};

}  // namespace

void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("VkResult " + std::to_string(result));
}

void Driver::open(bool robust) {
  setenv("VK_DRIVER_FILES", WAVEKILN_MANIFEST, /*overwrite=*/0);
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                      .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo wanted{
      .sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
      .pApplicationInfo = &application,
      .enabledExtensionCount = static_cast<std::uint32_t>(instance_extensions.size()),
      .ppEnabledExtensionNames = instance_extensions.data()};
  check(vkCreateInstance(&wanted, nullptr, &instance));
  std::uint32_t count = 1;
  check(vkEnumeratePhysicalDevices(instance, &count, &physical));
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(physical, &properties);
  [[maybe_unused]] static const auto& told = std::cout << "Device: " << properties.deviceName
                                                       << '\n';

  AllFeatures features(physical, device_features);
  features.core.features.robustBufferAccess = robust ? VK_TRUE : VK_FALSE;
  VkQueueFamilyProperties family{};  // lavapipe, which runs the tests of images too, has one queue.
  vkGetPhysicalDeviceQueueFamilyProperties(physical, &count, &family);
  const std::array priorities{1.F, 1.F};
  const VkDeviceQueueCreateInfo queues{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                       .queueCount = std::min(family.queueCount, 2U),
                                       .pQueuePriorities = priorities.data()};
  std::vector extensions{VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME,
                         VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME};
  if (features.matrices.cooperativeMatrix != VK_FALSE)
    extensions.push_back(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  extensions.insert(extensions.end(), device_extensions.begin(), device_extensions.end());
  const VkDeviceCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
      .pNext = &features.core,
      .queueCreateInfoCount = 1,
      .pQueueCreateInfos = &queues,
      .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
      .ppEnabledExtensionNames = extensions.data()};
  check(vkCreateDevice(physical, &info, nullptr, &device));
  vkGetDeviceQueue(device, 0, 0, &queue);
  vkGetDeviceQueue(device, 0, queues.queueCount - 1, &other_queue);

  command_pool_ = make(vkCreateCommandPool, vkDestroyCommandPool,
                       {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                        .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
  std::vector<VkDescriptorPoolSize> sizes{{VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK, 4096}};
  for (int type = 0; type <= VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC; ++type)
    sizes.push_back({static_cast<VkDescriptorType>(type), 4096});
  const VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, nullptr, 16};
  descriptor_pool_ = make(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                          {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                           .pNext = &blocks,
                           .flags = VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT,
                           .maxSets = 4096,
                           .poolSizeCount = static_cast<std::uint32_t>(sizes.size()),
                           .pPoolSizes = sizes.data()});
}

void Driver::TearDown() {
  if (device != VK_NULL_HANDLE) vkDeviceWaitIdle(device);
  for (; !cleanups.empty(); cleanups.pop_back()) cleanups.back()();
  vkDestroyDevice(std::exchange(device, nullptr), nullptr);
  vkDestroyInstance(std::exchange(instance, nullptr), nullptr);
}

VkDeviceMemory Driver::allocate(const VkMemoryRequirements& requirements) {
  VkPhysicalDeviceVulkan12Features offered = AllFeatures(physical).v12;
  const VkMemoryAllocateFlagsInfo flags{
      .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
      .flags = offered.bufferDeviceAddress * VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  return make(vkAllocateMemory, vkFreeMemory,
              {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, requirements.size});
}

Driver::Buffer Driver::buffer(const Words& contents) {
  const VkBufferUsageFlags addressed =
      AllFeatures(physical).v12.bufferDeviceAddress * VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT;
  VkBuffer handle = make(
      vkCreateBuffer, vkDestroyBuffer,
      {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
       .size = contents.size() * 4,
       .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT |
                VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT | addressed});
  VkMemoryRequirements requirements{};
  vkGetBufferMemoryRequirements(device, handle, &requirements);
  VkDeviceMemory memory = allocate(requirements);
  check(vkBindBufferMemory(device, handle, memory, 0));
  void* data = nullptr;
  check(vkMapMemory(device, memory, 0, VK_WHOLE_SIZE, 0, &data));
  const std::span words(static_cast<std::uint32_t*>(data), contents.size());
  std::ranges::copy(contents, words.begin());
  return {handle, words};
}

Driver::Layout Driver::layout(const std::vector<VkDescriptorType>& types, const Words& counts,
                              VkDescriptorSetLayoutCreateFlags flags, const void* chain,
                              const std::vector<const VkSampler*>& immutable) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  for (std::uint32_t i = 0; i < types.size(); ++i)
    bindings.push_back({i, types[i], i < counts.size() ? counts[i] : 1, VK_SHADER_STAGE_COMPUTE_BIT,
                        i < immutable.size() ? immutable[i] : nullptr});
  std::ranges::reverse(bindings);  // Their order must not matter.
  VkDescriptorSetLayout set =
      make(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
           {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, chain, flags,
            static_cast<std::uint32_t>(bindings.size()), bindings.data()});
  const VkPushConstantRange push{VK_SHADER_STAGE_COMPUTE_BIT, 0, 16};
  return {set,
          make(vkCreatePipelineLayout, vkDestroyPipelineLayout,
               {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &set, 1, &push})};
}

Driver::Layout Driver::storage_layout(std::size_t buffers) {
  return layout(std::vector(buffers, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER));
}

VkDescriptorSet Driver::allocate_set(const Layout& of, const void* chain) {
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, chain,
                                         descriptor_pool_, 1, &of.set};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(device, &info, &set));
  return set;
}

void Driver::write(VkDescriptorSet set, std::uint32_t binding, VkDescriptorType type,
                   const std::vector<VkDescriptorBufferInfo>& buffers) {
  const VkWriteDescriptorSet wanted{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                    .dstSet = set,
                                    .dstBinding = binding,
                                    .descriptorCount = static_cast<std::uint32_t>(buffers.size()),
                                    .descriptorType = type,
                                    .pBufferInfo = buffers.data()};
  vkUpdateDescriptorSets(device, 1, &wanted, 0, nullptr);
}

VkDescriptorSet Driver::storage_set(const Layout& of,
                                    const std::vector<VkDescriptorBufferInfo>& buffers) {
  VkDescriptorSet set = allocate_set(of);
  write(set, 0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, buffers);  // It runs on through the bindings.
  return set;
}

Words Driver::spirv(const std::string& name) {
  const std::vector<std::byte> bytes =
      InputFile(WAVEKILN_MODULES "/" + name + ".spv").read(1 << 24);
  Words words(bytes.size() / 4);
  std::memcpy(words.data(), bytes.data(), bytes.size());
  return words;
}

VkComputePipelineCreateInfo Driver::pipeline_info(const Words& code, const Layout& of) {
  VkShaderModule module =
      make(vkCreateShaderModule, vkDestroyShaderModule,
           {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size() * 4, code.data()});
  return {.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
          .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                    .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                    .module = module,
                    .pName = "main"},
          .layout = of.pipeline};
}

VkPipeline Driver::pipeline(const VkComputePipelineCreateInfo& info, VkPipelineCache cache) {
  VkPipeline made = VK_NULL_HANDLE;
  check(vkCreateComputePipelines(device, cache, 1, &info, nullptr, &made));
  cleanups.emplace_back([=, this] { vkDestroyPipeline(device, made, nullptr); });
  return made;
}

VkPipeline Driver::pipeline(const std::string& name, const Layout& of) {
  return pipeline(pipeline_info(spirv(name), of));
}

void Driver::bind(VkCommandBuffer commands, VkPipeline code, const Layout& of, VkDescriptorSet set,
                  const Words& dynamic_offsets) {
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, code);
  vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, of.pipeline, 0, 1, &set,
                          static_cast<std::uint32_t>(dynamic_offsets.size()),
                          dynamic_offsets.data());
}

void Driver::barrier(VkCommandBuffer commands) {
  const VkMemoryBarrier all{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_MEMORY_WRITE_BIT,
                            VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                       VK_PIPELINE_STAGE_ALL_COMMANDS_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &all,
                       0, nullptr, 0, nullptr);
}

VkCommandBuffer Driver::begin(VkCommandBufferLevel level) {
  const VkCommandBufferAllocateInfo wanted{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr,
                                           command_pool_, level, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &wanted, &commands));
  const VkCommandBufferInheritanceInfo nothing{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr,
                                      VK_COMMAND_BUFFER_USAGE_SIMULTANEOUS_USE_BIT, &nothing};
  check(vkBeginCommandBuffer(commands, &info));
  return commands;
}

VkCommandBuffer Driver::record(const Recording& work, VkCommandBufferLevel level) {
  VkCommandBuffer commands = begin(level);
  work(commands);
  barrier(commands);
  check(vkEndCommandBuffer(commands));
  return commands;
}

void Driver::submit(VkCommandBuffer commands, VkFence fence) {
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &commands};
  check(vkQueueSubmit(queue, 1, &info, fence));
}

void Driver::run(const Recording& work) {
  submit(record(work));
  check(vkQueueWaitIdle(queue));
}

void Driver::dispatch(const std::string& name, const std::vector<VkDescriptorBufferInfo>& buffers,
                      std::uint32_t groups) {
  const Layout of = storage_layout(buffers.size());
  VkPipeline code = pipeline(name, of);
  VkDescriptorSet set = storage_set(of, buffers);
  run([&](VkCommandBuffer commands) {
    bind(commands, code, of, set);
    vkCmdDispatch(commands, groups, 1, 1);
  });
}

}  // namespace wavekiln::test
