// Short ways to make images, and to run GLSL on them.
#pragma once

#include <array>
#include <cstring>

#include "driver/harness.h"

namespace wavekiln::test {

using Floats = std::vector<float>;

/// 0, 1, 2 and so on, from `first`.
template <class T>
std::vector<T> ramp(std::size_t count, int first = 0) {
  std::vector<T> numbers(count);
  for (T& number : numbers) number = static_cast<T>(first++);
  return numbers;
}

class ImageFixture : public Driver {
 protected:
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
    std::uint32_t disjoint_planes = 0;

    [[nodiscard]] VkImageSubresourceRange all() const { return {aspects, 0, levels, 0, layers}; }
    /// All of a level, packed at the start of a buffer.
    [[nodiscard]] VkBufferImageCopy region(std::uint32_t level) const;
  };

  struct Binding {
    VkDescriptorType type;
    std::vector<VkDescriptorImageInfo> images;
    VkBufferView texels = VK_NULL_HANDLE;
    bool immutable = false;  ///< The first image's sampler is part of the layout.
  };

  struct Shader {
    Layout layout;
    VkPipeline pipeline;
  };

  static constexpr VkImageLayout general = VK_IMAGE_LAYOUT_GENERAL;

  template <class T>
  Buffer buffer_of(const std::vector<T>& contents) {
    Words words((contents.size() * sizeof(T) + 3) / 4);
    std::memcpy(words.data(), contents.data(), contents.size() * sizeof(T));
    return buffer(words);
  }
  using Driver::make;
  Image make(Image image);
  VkImageView view(const Image& image, VkImageViewType type = VK_IMAGE_VIEW_TYPE_2D,
                   const std::function<void(VkImageViewCreateInfo&)>& change = {});
  VkBufferView view(const Buffer& buffer, VkFormat format, VkDeviceSize offset, VkDeviceSize bytes);
  VkSampler sampler(VkSamplerCreateInfo info = {.maxLod = VK_LOD_CLAMP_NONE});

  template <class T>
  void upload(const Image& image, const std::vector<T>& texels, std::uint32_t level = 0) {
    const Buffer buffer = buffer_of(texels);
    const VkBufferImageCopy region = image.region(level);
    run([&](VkCommandBuffer commands) {
      vkCmdCopyBufferToImage(commands, buffer.handle, image.handle, general, 1, &region);
    });
  }

  template <class T>
  std::vector<T> download(const Image& image, std::size_t count, std::uint32_t level = 0) {
    std::vector<T> texels(count);
    const Buffer buffer = buffer_of(texels);
    const VkBufferImageCopy region = image.region(level);
    run([&](VkCommandBuffer commands) {
      vkCmdCopyImageToBuffer(commands, image.handle, general, buffer.handle, 1, &region);
    });
    std::memcpy(texels.data(), buffer.words.data(), count * sizeof(T));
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
};

inline auto are_near(const Floats& expected, float tolerance = 1e-4F) {
  return testing::Pointwise(testing::FloatNear(tolerance), expected);
}

}  // namespace wavekiln::test
