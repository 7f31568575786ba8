// Making a device, and the data that an application may attach to its objects.
#include "driver/device.h"

#include <unordered_map>

#include "driver/frame_files.h"
#include "native/code.h"
#include "support/host.h"
#include "support/thread_pool.h"

namespace wavekiln::driver {
namespace {

bool wants_checks() {
  const std::string value = environment("WAVEKILN_CHECK").value_or("0");
  if (value != "0" && value != "1")
    refuse(VK_ERROR_INITIALIZATION_FAILED, "WAVEKILN_CHECK is \"{}\"; it takes 0 or 1", value);
  return value == "1";
}

struct PrivateDataSlot : Object {
  std::mutex mutex;
  std::unordered_map<std::uint64_t, std::uint64_t> by_serial;
};

std::uint64_t serial_of(std::uint64_t handle) { return reinterpret_cast<Object*>(handle)->serial; }

}  // namespace

WK_HANDLE(VkPrivateDataSlot, PrivateDataSlot);

Device::Device(const VkDeviceCreateInfo& info)
    : checks(wants_checks()),
      frame_files(FrameFiles::if_wanted()),
      enabled_(enabled_extensions({info.ppEnabledExtensionNames, info.enabledExtensionCount},
                                  device_extensions())) {
  enabled_.merge(enabled_features(info));
  // A wrong setting is better told now than at the first dispatch.
  usable_threads();
  check_cache_settings();
  native::load_compiler();
  FrameCounters* counters = frame_files ? &frame_files->counters : nullptr;
  for (const auto& family : std::span(info.pQueueCreateInfos, info.queueCreateInfoCount)) {
    if (family.queueFamilyIndex != 0 || family.flags != 0 || family.queueCount > queue_count) {
      refuse(VK_ERROR_INITIALIZATION_FAILED, "there is one family of {} plain queues", queue_count);
    }
    while (queues.size() < family.queueCount) queues.emplace_back(monitor, counters, queues.size());
  }
}

Device::~Device() { monitor.lose_device(); }

VkResult api::create_device(VkPhysicalDevice, const VkDeviceCreateInfo* info,
                            const VkAllocationCallbacks*, VkDevice* device) {
  return create(device, *info);
}

void api::destroy_device(VkDevice device, const VkAllocationCallbacks*) { destroy(device); }

void api::get_device_queue(VkDevice device, std::uint32_t, std::uint32_t index, VkQueue* queue) {
  *queue = handle_of<VkQueue>(from(device).queues.at(index));
}

void api::get_device_queue2(VkDevice device, const VkDeviceQueueInfo2* info, VkQueue* queue) {
  *queue = VK_NULL_HANDLE;
  if (info->flags == 0) get_device_queue(device, info->queueFamilyIndex, info->queueIndex, queue);
}

VkResult api::device_wait_idle(VkDevice device) {
  return from(device).monitor.wait(
      [&] { return std::ranges::all_of(from(device).queues, &Queue::is_idle); });
}

VkResult api::create_private_data_slot(VkDevice, const VkPrivateDataSlotCreateInfo*,
                                       const VkAllocationCallbacks*, VkPrivateDataSlot* slot) {
  return create(slot);
}

void api::destroy_private_data_slot(VkDevice, VkPrivateDataSlot slot,
                                    const VkAllocationCallbacks*) {
  destroy(slot);
}

VkResult api::set_private_data(VkDevice, VkObjectType, std::uint64_t object, VkPrivateDataSlot slot,
                               std::uint64_t data) {
  const std::scoped_lock lock(from(slot).mutex);
  from(slot).by_serial[serial_of(object)] = data;
  return VK_SUCCESS;
}

void api::get_private_data(VkDevice, VkObjectType, std::uint64_t object, VkPrivateDataSlot slot,
                           std::uint64_t* data) {
  const std::scoped_lock lock(from(slot).mutex);
  const auto found = from(slot).by_serial.find(serial_of(object));
  *data = found != from(slot).by_serial.end() ? found->second : 0;
}

}  // namespace wavekiln::driver
