// The loader's first device with all its features, and short ways to make images and run GLSL.
#pragma once

#include <gmock/gmock.h>
#include <vulkan/vulkan_core.h>

#include <array>
#include <cstring>
#include <functional>
#include <span>
#include <vector>

using Floats = std::vector<float>;
using Words = std::vector<std::uint32_t>;

/// 0, 1, 2 and so on, from `first`.
template <class T>
std::vector<T> ramp(std::size_t count, int first = 0) {
  std::vector<T> numbers(count);
  for (T& number : numbers) number = static_cast<T>(first++);
  return numbers;
}

class ImageFixture : public testing::Test {
 protected:
  struct Buffer {
    VkBuffer handle;
    std::byte* data;
  };

  /// It stays in the general layout.
  struct Image {
    VkFormat format;
    VkExtent3D extent;
    std::uint32_t layers = 1;
    std::uint32_t levels = 1;
    VkImageType type = VK_IMAGE_TYPE_2D;
    VkImageUsageFlags usage = VK_IMAGE_USAGE_SAMPLED_BIT;  ///< Beside transfers.
    VkImageCreateFlags flags = 0;
    VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
    VkImageTiling tiling = VK_IMAGE_TILING_OPTIMAL;
    VkImageAspectFlags aspects = VK_IMAGE_ASPECT_COLOR_BIT;
    VkImage handle = VK_NULL_HANDLE;
    std::byte* data = nullptr;

    [[nodiscard]] VkImageSubresourceRange all() const { return {aspects, 0, levels, 0, layers}; }
    /// All of a level, packed at the start of a buffer.
    [[nodiscard]] VkBufferImageCopy region(std::uint32_t level) const;
  };

  struct Binding {
    VkDescriptorType type;
    std::vector<VkDescriptorImageInfo> images;
    VkBufferView texels = VK_NULL_HANDLE;
  };

  struct Shader {
    VkDescriptorSetLayout set_layout;
    VkPipelineLayout layout;
    VkPipeline pipeline;
  };

  static constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;

  ImageFixture();
  ~ImageFixture() override;

  Buffer make_buffer(std::size_t bytes);
  template <class T>
  Buffer make_buffer(const std::vector<T>& contents) {
    const Buffer buffer = make_buffer(contents.size() * sizeof(T));
    std::memcpy(buffer.data, contents.data(), contents.size() * sizeof(T));
    return buffer;
  }
  Image make(Image image);
  VkImageView view(const Image& image, VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D,
                   const std::function<void(VkImageViewCreateInfo&)>& change = {});
  VkBufferView view(const Buffer& buffer, VkFormat format, VkDeviceSize offset, VkDeviceSize bytes);
  VkSampler sampler(VkSamplerCreateInfo info = {.maxLod = VK_LOD_CLAMP_NONE});

  /// Records, submits and waits. Gives the result of the recording.
  VkResult try_to_run(const std::function<void(VkCommandBuffer)>& record);
  void run(const std::function<void(VkCommandBuffer)>& record) {
    EXPECT_EQ(try_to_run(record), VK_SUCCESS);
  }

  template <class T>
  void upload(const Image& image, const std::vector<T>& texels, std::uint32_t level = 0) {
    const Buffer buffer = make_buffer(texels);
    const VkBufferImageCopy region = image.region(level);
    run([&](VkCommandBuffer commands) {
      vkCmdCopyBufferToImage(commands, buffer.handle, image.handle, general, 1, &region);
    });
  }

  template <class T>
  std::vector<T> download(const Image& image, std::size_t count, std::uint32_t level = 0) {
    const Buffer buffer = make_buffer(count * sizeof(T));
    const VkBufferImageCopy region = image.region(level);
    run([&](VkCommandBuffer commands) {
      vkCmdCopyImageToBuffer(commands, image.handle, general, buffer.handle, 1, &region);
    });
    std::vector<T> texels(count);
    std::memcpy(texels.data(), buffer.data, count * sizeof(T));
    return texels;
  }

  static Binding sampled(VkImageView view, VkSampler sampler) {
    return {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, {{sampler, view, general}}};
  }
  static Binding storage(VkImageView view) {
    return {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE, {{VK_NULL_HANDLE, view, general}}};
  }

  /// The bindings count from 1. A single thread may call `put` with floats and vectors of them.
  Shader compile(const std::string& glsl, const std::vector<Binding>& bindings);
  /// Runs one workgroup, and gives what it put.
  Floats dispatch(const Shader& shader, const std::vector<Binding>& bindings);
  Floats dispatch(const std::string& glsl, const std::vector<Binding>& bindings) {
    return dispatch(compile(glsl, bindings), bindings);
  }

  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;

 private:
  template <class Info, class Handle>
  Handle own(VkResult (*create)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
             void (*destroy)(VkDevice, Handle, const VkAllocationCallbacks*), const Info& info);
  std::pair<VkDeviceMemory, std::byte*> allocate(const VkMemoryRequirements& requirements);

  VkInstance instance_ = VK_NULL_HANDLE;
  VkCommandPool pool_ = VK_NULL_HANDLE;
  std::vector<std::function<void()>> cleanups_;
};

inline auto are_near(const Floats& expected, float tolerance = 1e-4F) {
  return testing::Pointwise(testing::FloatNear(tolerance), expected);
}
