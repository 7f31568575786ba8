// Allocating, mapping and binding. There is one type of memory, always mapped and coherent.
#include "driver/memory.h"

#include "driver/device.h"
#include "support/error.h"
#include "support/host.h"
#include "support/math.h"
#include "support/processor.h"

namespace wavekiln::driver {

void state_requirements(VkDeviceSize size, VkMemoryRequirements2& requirements) {
  requirements.memoryRequirements = {round_up(size, cache_line), cache_line, 1};
  if (auto* dedicated = find_in<VkMemoryDedicatedRequirements>(
          requirements.pNext, VK_STRUCTURE_TYPE_MEMORY_DEDICATED_REQUIREMENTS)) {
    *dedicated = {dedicated->sType, dedicated->pNext};
  }
}

VkResult api::allocate_memory(VkDevice, const VkMemoryAllocateInfo* info,
                              const VkAllocationCallbacks*, VkDeviceMemory* memory) {
  // The system may grant more than it has, and end the process when that is touched.
  if (const std::uint64_t heap = host_info().memory_bytes; info->allocationSize > heap) {
    refuse(VK_ERROR_OUT_OF_DEVICE_MEMORY, "{} bytes were asked for, and the host has {}",
           info->allocationSize, heap);
  }
  try {
    return create(memory, info->allocationSize);
  } catch (const Error& error) {
    refuse(VK_ERROR_OUT_OF_DEVICE_MEMORY, "{}", error.what());
  }
}

void api::free_memory(VkDevice device, VkDeviceMemory memory, const VkAllocationCallbacks*) {
  from(device).addresses.remove(pointer_to(memory));
  destroy(memory);
}

VkResult api::map_memory2(VkDevice, const VkMemoryMapInfo* info, void** data) {
  *data = from(info->memory).bytes.data() + info->offset;
  return VK_SUCCESS;
}

VkResult api::map_memory(VkDevice device, VkDeviceMemory memory, VkDeviceSize offset, VkDeviceSize,
                         VkMemoryMapFlags, void** data) {
  const VkMemoryMapInfo info{.memory = memory, .offset = offset};
  return map_memory2(device, &info, data);
}

VkResult api::unmap_memory2(VkDevice, const VkMemoryUnmapInfo*) { return VK_SUCCESS; }

void api::unmap_memory(VkDevice, VkDeviceMemory) {}

VkResult api::flush_mapped_memory_ranges(VkDevice, std::uint32_t, const VkMappedMemoryRange*) {
  return VK_SUCCESS;
}

VkResult api::invalidate_mapped_memory_ranges(VkDevice, std::uint32_t, const VkMappedMemoryRange*) {
  return VK_SUCCESS;
}

void api::get_device_memory_commitment(VkDevice, VkDeviceMemory memory, VkDeviceSize* bytes) {
  *bytes = from(memory).bytes.size();
}

VkResult api::create_buffer(VkDevice, const VkBufferCreateInfo* info, const VkAllocationCallbacks*,
                            VkBuffer* buffer) {
  if (const std::uint64_t heap = host_info().memory_bytes; info->size > heap) {
    refuse(VK_ERROR_OUT_OF_DEVICE_MEMORY, "a buffer of {} bytes is larger than the host's {}",
           info->size, heap);
  }
  return create(buffer, *info);
}

void api::destroy_buffer(VkDevice device, VkBuffer buffer, const VkAllocationCallbacks*) {
  from(device).addresses.remove(pointer_to(buffer));
  destroy(buffer);
}

void api::get_device_buffer_memory_requirements(VkDevice,
                                                const VkDeviceBufferMemoryRequirements* info,
                                                VkMemoryRequirements2* requirements) {
  state_requirements(info->pCreateInfo->size, *requirements);
}

void api::get_buffer_memory_requirements2(VkDevice, const VkBufferMemoryRequirementsInfo2* info,
                                          VkMemoryRequirements2* requirements) {
  state_requirements(from(info->buffer).size, *requirements);
}

void api::get_buffer_memory_requirements(VkDevice, VkBuffer buffer,
                                         VkMemoryRequirements* requirements) {
  VkMemoryRequirements2 whole{};
  state_requirements(from(buffer).size, whole);
  *requirements = whole.memoryRequirements;
}

VkResult api::bind_buffer_memory(VkDevice device, VkBuffer buffer, VkDeviceMemory memory,
                                 VkDeviceSize offset) {
  from(buffer).data = from(memory).bytes.data() + offset;
  if (from(device).checks && from(buffer).has_address)
    from(device).addresses.add(from(buffer), from(memory));
  return VK_SUCCESS;
}

VkResult api::bind_buffer_memory2(VkDevice device, std::uint32_t count,
                                  const VkBindBufferMemoryInfo* infos) {
  for (const VkBindBufferMemoryInfo& info : std::span(infos, count))
    bind_buffer_memory(device, info.buffer, info.memory, info.memoryOffset);
  return VK_SUCCESS;
}

VkDeviceAddress api::get_buffer_device_address(VkDevice, const VkBufferDeviceAddressInfo* info) {
  return reinterpret_cast<std::uintptr_t>(from(info->buffer).data);
}

}  // namespace wavekiln::driver
