// The pixels of a swapchain's image.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstddef>

namespace wavekiln::driver {

/// Every format that can be presented has a byte for each of four channels, with alpha last.
inline constexpr std::size_t pixel_bytes = 4;

struct Picture {
  const std::byte* pixels = nullptr;
  VkExtent2D extent{};
  std::size_t row_bytes = 0;
  bool blue_first = false;
};

}  // namespace wavekiln::driver
