// A device of our driver with every feature on, and short ways to the objects that most tests need.
// All of them last until the end of the test.
#pragma once

#include <gmock/gmock.h>
#include <vulkan/vulkan.h>

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace wavekiln::test {

using Words = std::vector<std::uint32_t>;

/// Throws unless it is `VK_SUCCESS`.
void check(VkResult result);

class Driver : public testing::Test {
 protected:
  struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    std::span<std::uint32_t> words;  ///< Mapped.

    [[nodiscard]] Words contents() const { return {words.begin(), words.end()}; }
    [[nodiscard]] VkDescriptorBufferInfo whole() const { return {handle, 0, VK_WHOLE_SIZE}; }
  };

  struct Layout {
    VkDescriptorSetLayout set = VK_NULL_HANDLE;
    VkPipelineLayout pipeline = VK_NULL_HANDLE;  ///< With that set, and 16 bytes of push constants.
  };

  void SetUp() override { open(); }
  void TearDown() override;
  void open(bool robust = true);

  /// Makes an object by a `vkCreate` function, and destroys it at the end.
  template <class Info, class Handle>
  Handle make(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
              void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info) {
    Handle handle = VK_NULL_HANDLE;
    check(create(device, &info, nullptr, &handle));
    cleanups.emplace_back([=, this] { destroy(device, handle, nullptr); });
    return handle;
  }

  VkDeviceMemory allocate(const VkMemoryRequirements& requirements);
  /// For every use.
  Buffer buffer(const Words& contents);

  /// Bindings are numbered from 0, and have one descriptor unless `counts` says otherwise.
  Layout layout(const std::vector<VkDescriptorType>& types, const Words& counts = {},
                VkDescriptorSetLayoutCreateFlags flags = 0, const void* chain = nullptr,
                const std::vector<const VkSampler*>& immutable = {});
  Layout storage_layout(std::size_t buffers);
  VkDescriptorSet allocate_set(const Layout& of, const void* chain = nullptr);
  void write(VkDescriptorSet set, std::uint32_t binding, VkDescriptorType type,
             const std::vector<VkDescriptorBufferInfo>& buffers);
  VkDescriptorSet storage_set(const Layout& of, const std::vector<VkDescriptorBufferInfo>& buffers);

  /// Of shaders/NAME.comp.
  static Words spirv(const std::string& name);
  VkComputePipelineCreateInfo pipeline_info(const Words& code, const Layout& of);
  VkPipeline pipeline(const VkComputePipelineCreateInfo& info, VkPipelineCache cache = nullptr);
  VkPipeline pipeline(const std::string& name, const Layout& of);
  static void bind(VkCommandBuffer commands, VkPipeline code, const Layout& of, VkDescriptorSet set,
                   const Words& dynamic_offsets = {});
  /// Of all memory, before all commands and the host.
  static void barrier(VkCommandBuffer commands);

  using Recording = std::function<void(VkCommandBuffer)>;
  VkCommandBuffer begin(VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  VkCommandBuffer record(const Recording& work,
                         VkCommandBufferLevel level = VK_COMMAND_BUFFER_LEVEL_PRIMARY);
  void submit(VkCommandBuffer commands, VkFence fence = VK_NULL_HANDLE);
  /// Records, submits and waits.
  void run(const Recording& work);
  /// Runs a shader on storage buffers.
  void dispatch(const std::string& name, const std::vector<VkDescriptorBufferInfo>& buffers,
                std::uint32_t groups = 1);

  /// What `open` enables besides its own.
  std::vector<const char*> instance_extensions;
  std::vector<const char*> device_extensions;
  void* device_features = nullptr;  ///< A chain of structures, which the device fills in.

  VkInstance instance = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  VkQueue other_queue = VK_NULL_HANDLE;
  std::vector<std::function<void()>> cleanups;

 private:
  VkCommandPool command_pool_ = VK_NULL_HANDLE;
  VkDescriptorPool descriptor_pool_ = VK_NULL_HANDLE;
};

}  // namespace wavekiln::test
