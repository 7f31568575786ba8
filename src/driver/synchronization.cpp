// Fences, semaphores, events and barriers. A queue finishes each command before it starts the next,
// and the monitor's lock orders memory between threads, so stages and accesses need no attention.
#include "driver/synchronization.h"

#include "driver/command_buffer.h"
#include "driver/device.h"

namespace wavekiln::driver {
namespace {

/// A queue's batches may wait for another's, whose own thread then does them.
void help_queues(Device& device, Callback<bool(const Queue::Batch&)> awaited) {
  for (Queue& queue : device.queues) queue.help(awaited);
}

VkResult set(Monitor& monitor, Flag& flag, bool value) {
  monitor.change([&] { flag.is_set = value; });
  return VK_SUCCESS;
}

void record_change(VkCommandBuffer commands, VkEvent event, bool value) {
  from(commands).record(
      [flag = &from(event), value](Execution& run) { set(run.monitor, *flag, value); });
}

}  // namespace

VkResult api::create_fence(VkDevice, const VkFenceCreateInfo* info, const VkAllocationCallbacks*,
                           VkFence* fence) {
  return create(fence, (info->flags & VK_FENCE_CREATE_SIGNALED_BIT) != 0);
}

void api::destroy_fence(VkDevice, VkFence fence, const VkAllocationCallbacks*) { destroy(fence); }

VkResult api::reset_fences(VkDevice device, std::uint32_t count, const VkFence* fences) {
  for (VkFence fence : std::span(fences, count)) set(from(device).monitor, from(fence), false);
  return VK_SUCCESS;
}

VkResult api::get_fence_status(VkDevice device, VkFence fence) {
  return from(device).monitor.poll([&] { return from(fence).is_set; });
}

VkResult api::wait_for_fences(VkDevice device, std::uint32_t count, const VkFence* fences,
                              VkBool32 all, std::uint64_t timeout) {
  const auto is_set = [](VkFence fence) { return from(fence).is_set; };
  const auto holds = [&] {
    return std::count_if(fences, fences + count, is_set) >= (all != VK_FALSE ? count : 1);
  };
  if (timeout == Monitor::for_ever && (all != VK_FALSE || count == 1)) {
    help_queues(from(device), [&](const Queue::Batch& batch) {
      return std::count(fences, fences + count, batch.fence) != 0;
    });
  }
  return from(device).monitor.wait(holds, timeout);
}

VkResult api::create_semaphore(VkDevice, const VkSemaphoreCreateInfo* info,
                               const VkAllocationCallbacks*, VkSemaphore* semaphore) {
  const auto* type =
      find_in<VkSemaphoreTypeCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO);
  const bool timeline = type != nullptr && type->semaphoreType == VK_SEMAPHORE_TYPE_TIMELINE;
  return create(semaphore, timeline, timeline ? type->initialValue : 0);
}

void api::destroy_semaphore(VkDevice, VkSemaphore semaphore, const VkAllocationCallbacks*) {
  destroy(semaphore);
}

VkResult api::get_semaphore_counter_value(VkDevice device, VkSemaphore semaphore,
                                          std::uint64_t* value) {
  return from(device).monitor.poll([&] {
    *value = from(semaphore).value;
    return true;
  });
}

VkResult api::signal_semaphore(VkDevice device, const VkSemaphoreSignalInfo* info) {
  from(device).monitor.change([&] { from(info->semaphore).value = info->value; });
  return VK_SUCCESS;
}

VkResult api::wait_semaphores(VkDevice device, const VkSemaphoreWaitInfo* info,
                              std::uint64_t timeout) {
  const std::uint32_t needed =
      (info->flags & VK_SEMAPHORE_WAIT_ANY_BIT) != 0 ? 1 : info->semaphoreCount;
  const auto is_awaited = [&](const VkSemaphoreSubmitInfo& signal) {
    for (std::uint32_t i = 0; i < info->semaphoreCount; ++i) {
      if (signal.semaphore == info->pSemaphores[i] && signal.value <= info->pValues[i]) return true;
    }
    return false;
  };
  if (timeout == Monitor::for_ever && needed == info->semaphoreCount) {
    help_queues(from(device), [&](const Queue::Batch& batch) {
      return std::ranges::any_of(batch.signals, is_awaited);
    });
  }
  const auto holds = [&] {
    std::uint32_t reached = 0;
    for (std::uint32_t i = 0; i < info->semaphoreCount; ++i)
      reached += from(info->pSemaphores[i]).value >= info->pValues[i] ? 1 : 0;
    return reached >= needed;
  };
  return from(device).monitor.wait(holds, timeout);
}

VkResult api::create_event(VkDevice, const VkEventCreateInfo*, const VkAllocationCallbacks*,
                           VkEvent* event) {
  return create(event, false);
}

void api::destroy_event(VkDevice, VkEvent event, const VkAllocationCallbacks*) { destroy(event); }

VkResult api::get_event_status(VkDevice device, VkEvent event) {
  const VkResult result = from(device).monitor.poll([&] { return from(event).is_set; });
  return result == VK_SUCCESS ? VK_EVENT_SET : result == VK_NOT_READY ? VK_EVENT_RESET : result;
}

VkResult api::set_event(VkDevice device, VkEvent event) {
  return set(from(device).monitor, from(event), true);
}

VkResult api::reset_event(VkDevice device, VkEvent event) {
  return set(from(device).monitor, from(event), false);
}

void api::cmd_set_event2(VkCommandBuffer commands, VkEvent event, const VkDependencyInfo*) {
  record_change(commands, event, true);
}

void api::cmd_set_event(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags) {
  record_change(commands, event, true);
}

void api::cmd_reset_event2(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags2) {
  record_change(commands, event, false);
}

void api::cmd_reset_event(VkCommandBuffer commands, VkEvent event, VkPipelineStageFlags) {
  record_change(commands, event, false);
}

void api::cmd_wait_events2(VkCommandBuffer commands, std::uint32_t count, const VkEvent* events,
                           const VkDependencyInfo*) {
  from(commands).record([all = copy_of(events, count)](Execution& run) {
    for (VkEvent event : all) run.wait([&] { return from(event).is_set; });
  });
}

void api::cmd_wait_events(VkCommandBuffer commands, std::uint32_t count, const VkEvent* events,
                          VkPipelineStageFlags, VkPipelineStageFlags, std::uint32_t,
                          const VkMemoryBarrier*, std::uint32_t, const VkBufferMemoryBarrier*,
                          std::uint32_t, const VkImageMemoryBarrier*) {
  cmd_wait_events2(commands, count, events, nullptr);
}

// Images have one layout in memory, so a barrier has work only inside a rendering.
void api::cmd_pipeline_barrier2(VkCommandBuffer commands, const VkDependencyInfo*) {
  from(commands).record([](Execution& run) { run.finish_draws(); });
}

void api::cmd_pipeline_barrier(VkCommandBuffer commands, VkPipelineStageFlags, VkPipelineStageFlags,
                               VkDependencyFlags, std::uint32_t, const VkMemoryBarrier*,
                               std::uint32_t, const VkBufferMemoryBarrier*, std::uint32_t,
                               const VkImageMemoryBarrier*) {
  cmd_pipeline_barrier2(commands, nullptr);
}

}  // namespace wavekiln::driver
