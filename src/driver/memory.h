// Device memory, which is the host's, and buffers.
#pragma once

#include <span>

#include "driver/object.h"
#include "support/host_memory.h"

namespace wavekiln::driver {

struct Memory : Object {
  explicit Memory(VkDeviceSize size) : bytes(size) {}
  HostMemory bytes;
};
WK_HANDLE(VkDeviceMemory, Memory);

struct Buffer : Object {
  explicit Buffer(const VkBufferCreateInfo& info)
      : size(info.size),
        has_address((info.usage & VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT) != 0) {}

  /// `bytes` may be `VK_WHOLE_SIZE`. Whatever is asked for, it lies within the buffer.
  [[nodiscard]] std::span<std::byte> range(VkDeviceSize offset,
                                           VkDeviceSize bytes = VK_WHOLE_SIZE) const {
    if (data == nullptr || offset > size) return {};
    return {data + offset, std::min(bytes, size - offset)};
  }

  const VkDeviceSize size;
  const bool has_address;
  std::byte* data = nullptr;  ///< Once it is bound.
};
WK_HANDLE(VkBuffer, Buffer);

/// Fills in what a buffer or an image of this size needs.
void state_requirements(VkDeviceSize size, VkMemoryRequirements2& requirements);

}  // namespace wavekiln::driver
