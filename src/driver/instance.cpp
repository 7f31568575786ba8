// Instances, and the one physical device that each has: its queues and memory.
#include "driver/call.h"
#include "driver/capabilities.h"
#include "driver/object.h"
#include "native/code.h"
#include "support/host.h"

namespace wavekiln::driver {
namespace {

/// The commands that describe it cannot report a failure, so what they need is made here.
struct PhysicalDevice : Object {
  PhysicalDevice() {
    VkPhysicalDeviceProperties2 properties{};
    api::get_physical_device_properties2(nullptr, &properties);
    VkFormatProperties features{};
    api::get_physical_device_format_properties(nullptr, VK_FORMAT_UNDEFINED, &features);
  }

  const std::uint64_t memory_bytes = host_info().memory_bytes;
};

struct Instance : Object {
  PhysicalDevice device;
};

constexpr VkQueueFamilyProperties queue_family{
    .queueFlags = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
    .queueCount = queue_count,
    .timestampValidBits = 64,
    .minImageTransferGranularity = {1, 1, 1}};

VkResult list_extensions(const char* layer, std::span<const VkExtensionProperties> offered,
                         std::uint32_t* count, VkExtensionProperties* extensions) {
  return layer != nullptr ? VK_ERROR_LAYER_NOT_PRESENT : answer(offered, count, extensions);
}

}  // namespace

WK_HANDLE(VkInstance, Instance);
WK_HANDLE(VkPhysicalDevice, PhysicalDevice);

VkResult api::enumerate_instance_version(std::uint32_t* version) {
  *version = api_version;
  return VK_SUCCESS;
}

VkResult api::enumerate_instance_extension_properties(const char* layer, std::uint32_t* count,
                                                      VkExtensionProperties* extensions) {
  return list_extensions(layer, instance_extensions(), count, extensions);
}

VkResult api::enumerate_device_extension_properties(VkPhysicalDevice, const char* layer,
                                                    std::uint32_t* count,
                                                    VkExtensionProperties* extensions) {
  return list_extensions(layer, device_extensions(), count, extensions);
}

VkResult api::enumerate_instance_layer_properties(std::uint32_t* count, VkLayerProperties* layers) {
  return answer<VkLayerProperties>({}, count, layers);
}

VkResult api::enumerate_device_layer_properties(VkPhysicalDevice, std::uint32_t* count,
                                                VkLayerProperties* layers) {
  return enumerate_instance_layer_properties(count, layers);
}

VkResult api::create_instance(const VkInstanceCreateInfo* info, const VkAllocationCallbacks*,
                              VkInstance* instance) {
  enabled_extensions({info->ppEnabledExtensionNames, info->enabledExtensionCount},
                     instance_extensions());
  native::require_compiler();
  return create(instance);
}

void api::destroy_instance(VkInstance instance, const VkAllocationCallbacks*) { destroy(instance); }

VkResult api::enumerate_physical_devices(VkInstance instance, std::uint32_t* count,
                                         VkPhysicalDevice* devices) {
  return answer(1, count, devices, [&](std::size_t, VkPhysicalDevice& device) {
    device = handle_of<VkPhysicalDevice>(from(instance).device);
  });
}

VkResult api::enumerate_physical_device_groups(VkInstance instance, std::uint32_t* count,
                                               VkPhysicalDeviceGroupProperties* groups) {
  return answer(1, count, groups, [&](std::size_t, VkPhysicalDeviceGroupProperties& group) {
    group = {group.sType, group.pNext, 1, {handle_of<VkPhysicalDevice>(from(instance).device)}};
  });
}

void api::get_physical_device_queue_family_properties(VkPhysicalDevice, std::uint32_t* count,
                                                      VkQueueFamilyProperties* families) {
  answer<VkQueueFamilyProperties>({&queue_family, 1}, count, families);
}

void api::get_physical_device_queue_family_properties2(VkPhysicalDevice, std::uint32_t* count,
                                                       VkQueueFamilyProperties2* families) {
  answer(1, count, families, [](std::size_t, VkQueueFamilyProperties2& family) {
    family.queueFamilyProperties = queue_family;
  });
}

void api::get_physical_device_memory_properties(VkPhysicalDevice device,
                                                VkPhysicalDeviceMemoryProperties* memory) {
  *memory = {
      .memoryTypeCount = 1,
      .memoryTypes = {{VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
                       VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT}},
      .memoryHeapCount = 1,
      .memoryHeaps = {{from(device).memory_bytes, VK_MEMORY_HEAP_DEVICE_LOCAL_BIT}}};
}

void api::get_physical_device_memory_properties2(VkPhysicalDevice device,
                                                 VkPhysicalDeviceMemoryProperties2* memory) {
  get_physical_device_memory_properties(device, &memory->memoryProperties);
}

VkResult api::get_physical_device_tool_properties(VkPhysicalDevice, std::uint32_t* count,
                                                  VkPhysicalDeviceToolProperties* tools) {
  return answer<VkPhysicalDeviceToolProperties>({}, count, tools);
}

// Nothing can be shared with another process.

void api::get_physical_device_external_buffer_properties(
    VkPhysicalDevice, const VkPhysicalDeviceExternalBufferInfo* info,
    VkExternalBufferProperties* properties) {
  properties->externalMemoryProperties = {.compatibleHandleTypes = info->handleType};
}

void api::get_physical_device_external_fence_properties(VkPhysicalDevice,
                                                        const VkPhysicalDeviceExternalFenceInfo*,
                                                        VkExternalFenceProperties* properties) {
  *properties = {properties->sType, properties->pNext};
}

void api::get_physical_device_external_semaphore_properties(
    VkPhysicalDevice, const VkPhysicalDeviceExternalSemaphoreInfo*,
    VkExternalSemaphoreProperties* properties) {
  *properties = {properties->sType, properties->pNext};
}

}  // namespace wavekiln::driver
