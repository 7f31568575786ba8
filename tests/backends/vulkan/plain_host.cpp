// Nothing of the back end is used here.
#include "backends/vulkan/plain_host.h"

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <vulkan/vulkan_core.h>

#include <bit>
#include <cstring>
#include <deque>
#include <stdexcept>

#define VK(function) reinterpret_cast<PFN_##function>(find(#function))
/// Makes a Vk`Kind` that is destroyed with the host.
#define MAKE(Kind, info) make<Vk##Kind>(VK(vkCreate##Kind), VK(vkDestroy##Kind), info)

namespace wavekiln::test {
namespace {

void* find(const char* function) {
  static void* const loader = dlopen("libvulkan.so.1", RTLD_NOW);
  void* const found = loader != nullptr ? dlsym(loader, function) : nullptr;
  if (found == nullptr) throw std::runtime_error(std::string("there is no ") + function);
  return found;
}

void check(VkResult result) {
  if (result != VK_SUCCESS) throw std::runtime_error("Vulkan gave " + std::to_string(result));
}

/// Only the structures of the features that are enabled get linked.
struct Features {
  void enable(const std::string& name) {
    if (name.find("Preserve") != std::string::npos || name.find("RTE") != std::string::npos) {
      return;  // A property.
    }
#define WK_OFFER(structure, member) \
  if (name == #member) return link(structure), void(structure.member = VK_TRUE)
    WK_OFFER(core.features, shaderInt16);
    WK_OFFER(core.features, shaderInt64);
    WK_OFFER(core.features, shaderFloat64);
    WK_OFFER(core.features, shaderStorageImageReadWithoutFormat);
    WK_OFFER(core.features, shaderStorageImageWriteWithoutFormat);
    WK_OFFER(small, shaderInt8);
    WK_OFFER(small, shaderFloat16);
    WK_OFFER(bytes, storageBuffer8BitAccess);
    WK_OFFER(halves, storageBuffer16BitAccess);
    WK_OFFER(extended, shaderSubgroupExtendedTypes);
    WK_OFFER(sizes, subgroupSizeControl);
    WK_OFFER(sizes, computeFullSubgroups);
    WK_OFFER(atomics, shaderBufferFloat32AtomicAdd);
#undef WK_OFFER
    throw std::runtime_error("this host cannot enable " + name);
  }

  void link(auto& structure) {
    if constexpr (requires { structure.pNext; }) {
      if (std::ranges::count(linked, &structure) != 0) return;
      linked.push_back(&structure);
      structure.pNext = std::exchange(core.pNext, &structure);
    }
  }

  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceShaderFloat16Int8Features small{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_FLOAT16_INT8_FEATURES};
  VkPhysicalDevice8BitStorageFeatures bytes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_8BIT_STORAGE_FEATURES};
  VkPhysicalDevice16BitStorageFeatures halves{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_16BIT_STORAGE_FEATURES};
  VkPhysicalDeviceShaderSubgroupExtendedTypesFeatures extended{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_EXTENDED_TYPES_FEATURES};
  VkPhysicalDeviceSubgroupSizeControlFeatures sizes{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_FEATURES};
  VkPhysicalDeviceShaderAtomicFloatFeaturesEXT atomics{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_ATOMIC_FLOAT_FEATURES_EXT};
  std::vector<void*> linked;
};

VkDescriptorType type_of(const SpirvBinding& binding) {
  constexpr std::array types{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_IMAGE,
                             VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_SAMPLER};
  return types.at(static_cast<std::size_t>(binding.kind));
}

class Host {
 public:
  Host(const SpirvModule& module, const PlainArguments& arguments)
      : module_(module), arguments_(arguments), scalars_(module.scalar_bytes) {
    for (const SpirvScalar& scalar : module.scalars) {
      std::memcpy(&scalars_[scalar.offset], &arguments.scalars.at(scalar.name),
                  size_of(scalar.dtype));
    }
  }
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host() {
    for (const auto& undo : undo_) undo();
  }

  std::map<std::string, std::vector<float>> run() {
    open_device();
    create_layouts();
    begin_commands();
    for (const SpirvBinding& binding : module_.bindings) fill(binding);
    VK(vkCmdBindPipeline)(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, create_pipeline());
    VK(vkCmdBindDescriptorSets)(commands_, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0, 1, &set_, 0,
                                nullptr);
    if (pushes()) {
      VK(vkCmdPushConstants)(commands_, layout_, VK_SHADER_STAGE_COMPUTE_BIT, 0,
                             module_.scalar_bytes, scalars_.data());
    }
    const std::uint64_t groups =
        module_.tile_grid ? module_.tile_grid->groups(scalars_) : arguments_.groups;
    VK(vkCmdDispatch)(commands_, static_cast<std::uint32_t>(groups), 1, 1);
    submit();

    std::map<std::string, std::vector<float>> results = arguments_.memory;
    for (auto& [name, floats] : results) {
      const auto& [start, second_half] = mapped_.at(name);
      const std::size_t half = floats.size() * 2;
      std::memcpy(floats.data(), start, half);
      std::memcpy(reinterpret_cast<std::byte*>(floats.data()) + half, second_half, half);
    }
    return results;
  }

 private:
  [[nodiscard]] bool pushes() const { return module_.scalar_bytes != 0 && !module_.scalar_binding; }

  template <class Handle>
  Handle make(auto create, auto destroy, const auto& info) {
    Handle handle = VK_NULL_HANDLE;
    check(create(device_, &info, nullptr, &handle));
    undo_.emplace_front([=, this] { destroy(device_, handle, nullptr); });
    return handle;
  }

  void open_device() {
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                        .apiVersion = module_.vulkan_version};
    const VkInstanceCreateInfo start{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                     .pApplicationInfo = &application};
    VkInstance instance = VK_NULL_HANDLE;
    check(VK(vkCreateInstance)(&start, nullptr, &instance));
    undo_.emplace_front([instance] { VK(vkDestroyInstance)(instance, nullptr); });
    std::uint32_t count = 0;
    check(VK(vkEnumeratePhysicalDevices)(instance, &count, nullptr));
    std::vector<VkPhysicalDevice> adapters(count);
    check(VK(vkEnumeratePhysicalDevices)(instance, &count, adapters.data()));
    VK(vkGetPhysicalDeviceMemoryProperties)(adapters.at(0), &memory_);

    Features features;
    for (const std::string& name : module_.features) features.enable(name);
    std::vector<const char*> extensions;
    for (const std::string& name : module_.extensions) extensions.push_back(name.c_str());
    const float priority = 1;
    const VkDeviceQueueCreateInfo queue{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                        .queueCount = 1,
                                        .pQueuePriorities = &priority};
    const VkDeviceCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
        .pNext = &features.core,
        .queueCreateInfoCount = 1,
        .pQueueCreateInfos = &queue,
        .enabledExtensionCount = static_cast<std::uint32_t>(extensions.size()),
        .ppEnabledExtensionNames = extensions.data()};
    check(VK(vkCreateDevice)(adapters[0], &info, nullptr, &device_));
    undo_.emplace_front([this] { VK(vkDestroyDevice)(device_, nullptr); });
  }

  void create_layouts() {
    std::vector<VkDescriptorSetLayoutBinding> bindings;
    std::vector<VkDescriptorPoolSize> sizes;
    for (const SpirvBinding& binding : module_.bindings) {
      bindings.push_back({binding.binding, type_of(binding), 1, VK_SHADER_STAGE_COMPUTE_BIT});
      sizes.push_back({type_of(binding), 1});
    }
    const auto count = static_cast<std::uint32_t>(bindings.size());
    const VkDescriptorSetLayoutCreateInfo set{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
        .bindingCount = count,
        .pBindings = bindings.data()};
    VkDescriptorSetLayout set_layout = MAKE(DescriptorSetLayout, set);
    const VkPushConstantRange range{VK_SHADER_STAGE_COMPUTE_BIT, 0, module_.scalar_bytes};
    const VkPipelineLayoutCreateInfo whole{.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                           .setLayoutCount = 1,
                                           .pSetLayouts = &set_layout,
                                           .pushConstantRangeCount = pushes() ? 1U : 0U,
                                           .pPushConstantRanges = &range};
    layout_ = MAKE(PipelineLayout, whole);
    const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                          .maxSets = 1,
                                          .poolSizeCount = count,
                                          .pPoolSizes = sizes.data()};
    const VkDescriptorSetAllocateInfo allocation{
        .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
        .descriptorPool = MAKE(DescriptorPool, pool),
        .descriptorSetCount = 1,
        .pSetLayouts = &set_layout};
    check(VK(vkAllocateDescriptorSets)(device_, &allocation, &set_));
  }

  VkPipeline create_pipeline() {
    std::vector<VkSpecializationMapEntry> entries;
    std::vector<std::uint64_t> values;
    for (const SpirvConstant& constant : module_.constants) {
      if (!arguments_.constants.contains(constant.name)) continue;
      entries.push_back(
          {constant.id, static_cast<std::uint32_t>(8 * values.size()), size_of(constant.dtype)});
      values.push_back(arguments_.constants.at(constant.name));
    }
    const VkSpecializationInfo constants{static_cast<std::uint32_t>(entries.size()), entries.data(),
                                         8 * values.size(), values.data()};
    const VkShaderModuleCreateInfo code{.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                        .codeSize = 4 * module_.words.size(),
                                        .pCode = module_.words.data()};
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
        .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
        .requiredSubgroupSize = module_.subgroup_size};
    VkComputePipelineCreateInfo info{
        .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
        .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                  .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                  .module = MAKE(ShaderModule, code),
                  .pName = "main",
                  .pSpecializationInfo = &constants},
        .layout = layout_};
    if (module_.subgroup_size != 0) info.stage.pNext = &subgroups;
    if (module_.full_subgroups)
      info.stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
    const auto create = [](VkDevice device, const auto* one, std::nullptr_t, VkPipeline* pipeline) {
      return VK(vkCreateComputePipelines)(device, VK_NULL_HANDLE, 1, one, nullptr, pipeline);
    };
    return make<VkPipeline>(create, VK(vkDestroyPipeline), info);
  }

  std::pair<VkDeviceMemory, std::byte*> allocate(const VkMemoryRequirements& needs) {
    VkMemoryAllocateInfo info{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO,
                              .allocationSize = needs.size};
    std::uint32_t types = needs.memoryTypeBits;
    for (std::uint32_t i = 0; i < memory_.memoryTypeCount; ++i) {
      if ((memory_.memoryTypes[i].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) == 0)
        types &= ~(1U << i);
    }
    if (types == 0) throw std::runtime_error("the host can see no memory for this");
    info.memoryTypeIndex = std::countr_zero(types);
    auto* const memory = make<VkDeviceMemory>(VK(vkAllocateMemory), VK(vkFreeMemory), info);
    void* address = nullptr;
    check(VK(vkMapMemory)(device_, memory, 0, VK_WHOLE_SIZE, 0, &address));
    return {memory, static_cast<std::byte*>(address)};
  }

  VkBuffer create_buffer(const std::string& name, std::size_t bytes) {
    const VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                                  .size = bytes,
                                  .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT};
    VkBuffer buffer = MAKE(Buffer, info);
    VkMemoryRequirements needs{};
    VK(vkGetBufferMemoryRequirements)(device_, buffer, &needs);
    const auto [memory, address] = allocate(needs);
    check(VK(vkBindBufferMemory)(device_, buffer, memory, 0));
    mapped_[name] = {address, address + bytes / 2};
    return buffer;
  }

  VkImageView create_image(const std::string& name, std::size_t bytes) {
    const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .imageType = VK_IMAGE_TYPE_2D,
                                 .format = VK_FORMAT_R32G32B32A32_SFLOAT,
                                 .extent = {static_cast<std::uint32_t>(bytes / 32), 2, 1},
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .tiling = VK_IMAGE_TILING_LINEAR,
                                 .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT,
                                 .initialLayout = VK_IMAGE_LAYOUT_PREINITIALIZED};
    VkImage image = MAKE(Image, info);
    VkMemoryRequirements needs{};
    VK(vkGetImageMemoryRequirements)(device_, image, &needs);
    const auto [memory, address] = allocate(needs);
    check(VK(vkBindImageMemory)(device_, image, memory, 0));
    const VkImageSubresource colour{VK_IMAGE_ASPECT_COLOR_BIT};
    VkSubresourceLayout rows{};
    VK(vkGetImageSubresourceLayout)(device_, image, &colour, &rows);
    mapped_[name] = {address + rows.offset, address + rows.offset + rows.rowPitch};

    const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    const VkImageMemoryBarrier barrier{
        .sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
        .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT,
        .oldLayout = VK_IMAGE_LAYOUT_PREINITIALIZED,
        .newLayout = VK_IMAGE_LAYOUT_GENERAL,
        .image = image,
        .subresourceRange = all};
    VK(vkCmdPipelineBarrier)(commands_, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT,
                             VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, nullptr, 0, nullptr, 1,
                             &barrier);
    const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .image = image,
                                     .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                     .format = info.format,
                                     .subresourceRange = all};
    return MAKE(ImageView, view);
  }

  void fill(const SpirvBinding& binding) {
    VkDescriptorBufferInfo buffer{.range = VK_WHOLE_SIZE};
    VkDescriptorImageInfo image{.imageLayout = VK_IMAGE_LAYOUT_GENERAL};
    if (binding.kind == SpirvBindingKind::sampler) {
      image.sampler = MAKE(Sampler, VkSamplerCreateInfo{VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO});
    } else {
      const std::span<const std::byte> bytes =
          binding.binding == module_.scalar_binding
              ? scalars_
              : std::as_bytes(std::span(arguments_.memory.at(binding.name)));
      if (binding.kind == SpirvBindingKind::storage_buffer) {
        buffer.buffer = create_buffer(binding.name, bytes.size());
      } else {
        image.imageView = create_image(binding.name, bytes.size());
      }
      const std::size_t half = bytes.size() / 2;
      std::memcpy(mapped_[binding.name].first, bytes.data(), half);
      std::memcpy(mapped_[binding.name].second, bytes.data() + half, half);
    }
    const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                     .dstSet = set_,
                                     .dstBinding = binding.binding,
                                     .descriptorCount = 1,
                                     .descriptorType = type_of(binding),
                                     .pImageInfo = &image,
                                     .pBufferInfo = &buffer};
    VK(vkUpdateDescriptorSets)(device_, 1, &write, 0, nullptr);
  }

  void begin_commands() {
    const VkCommandBufferAllocateInfo buffer{
        .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
        .commandPool =
            MAKE(CommandPool, VkCommandPoolCreateInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO}),
        .commandBufferCount = 1};
    check(VK(vkAllocateCommandBuffers)(device_, &buffer, &commands_));
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    check(VK(vkBeginCommandBuffer)(commands_, &begin));
  }

  void submit() {
    const VkMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                                  .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                  .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    VK(vkCmdPipelineBarrier)(commands_, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                             VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr, 0, nullptr);
    check(VK(vkEndCommandBuffer)(commands_));
    VkQueue queue = VK_NULL_HANDLE;
    VK(vkGetDeviceQueue)(device_, 0, 0, &queue);
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .commandBufferCount = 1,
                            .pCommandBuffers = &commands_};
    check(VK(vkQueueSubmit)(queue, 1, &info, VK_NULL_HANDLE));
    check(VK(vkQueueWaitIdle)(queue));
  }

  const SpirvModule& module_;
  const PlainArguments& arguments_;
  std::vector<std::byte> scalars_;
  std::deque<std::function<void()>> undo_;
  VkPhysicalDeviceMemoryProperties memory_{};
  VkDevice device_ = VK_NULL_HANDLE;
  VkPipelineLayout layout_ = VK_NULL_HANDLE;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkCommandBuffer commands_ = VK_NULL_HANDLE;
  /// Where each half of a buffer, or each row of an image, starts.
  std::map<std::string, std::pair<std::byte*, std::byte*>> mapped_;
};

}  // namespace

std::map<std::string, std::vector<float>> run_plainly(const SpirvModule& module,
                                                      const PlainArguments& arguments) {
  return Host(module, arguments).run();
}

}  // namespace wavekiln::test
