// Submission, and the queue's thread. A batch may wait for what is signalled only later.
#include "driver/queue.h"

#include "driver/command_buffer.h"
#include "driver/synchronization.h"
#include "support/processor.h"
#include "support/thread.h"

namespace wavekiln::driver {
namespace {

/// For a binary semaphore the value is 1, whatever was given.
std::uint64_t value_of(const VkSemaphoreSubmitInfo& use) {
  return from(use.semaphore).timeline ? use.value : 1;
}

void carry_out(const Queue::Batch& batch, Execution& run) {
  for (const VkSemaphoreSubmitInfo& use : batch.waits) {
    Semaphore& semaphore = from(use.semaphore);
    run.wait([&] {
      if (semaphore.value < value_of(use)) return false;
      if (!semaphore.timeline) semaphore.value = 0;
      return true;
    });
  }
  for (VkCommandBuffer commands : batch.commands) from(commands).execute(run);
  if (batch.present) batch.present();
  if (run.trace != nullptr) run.trace->flush();
}

std::vector<VkSemaphoreSubmitInfo> uses_of(std::span<const VkSemaphore> semaphores,
                                           std::span<const std::uint64_t> values) {
  std::vector<VkSemaphoreSubmitInfo> uses;
  for (std::size_t i = 0; i < semaphores.size(); ++i)
    uses.push_back({.semaphore = semaphores[i], .value = i < values.size() ? values[i] : 0});
  return uses;
}

}  // namespace

Queue::~Queue() {
  if (thread_.joinable()) thread_.join();
}

VkResult Queue::submit(std::vector<Batch> batches, VkFence fence) {
  if (!thread_.joinable())
    thread_ = start_thread([this] { monitor.run_queue([this] { serve(); }); });
  if (batches.empty()) batches.emplace_back();
  batches.back().fence = fence;
  // Once it is queued, the work may fail at any moment, and that is for a wait to tell.
  const VkResult state = monitor.poll([] { return true; });
  if (state != VK_SUCCESS) return state;
  monitor.change([&] { std::ranges::move(batches, std::back_inserter(batches_)); });
  return VK_SUCCESS;
}

void Queue::serve() try {
  const DefaultFloatMode mode;
  Execution run(monitor, counters_, text("Vulkan queue {}", index_));
  const Batch* next = nullptr;
  const auto has_work = [&] { return (next = is_idle() ? nullptr : &batches_.front()) != nullptr; };
  while (monitor.wait(has_work) == VK_SUCCESS) {
    carry_out(*next, run);
    monitor.change([&] {
      for (const auto& use : next->signals) from(use.semaphore).value = value_of(use);
      if (next->fence != VK_NULL_HANDLE) from(next->fence).is_set = true;
      batches_.pop_front();
    });
  }
} catch (...) {
  failed("the device is lost");
  monitor.lose_device();
}

VkResult api::queue_submit2(VkQueue queue, std::uint32_t count, const VkSubmitInfo2* submits,
                            VkFence fence) {
  std::vector<Queue::Batch> batches;
  for (const VkSubmitInfo2& submit : std::span(submits, count)) {
    Queue::Batch& batch = batches.emplace_back();
    batch.waits = copy_of(submit.pWaitSemaphoreInfos, submit.waitSemaphoreInfoCount);
    batch.signals = copy_of(submit.pSignalSemaphoreInfos, submit.signalSemaphoreInfoCount);
    for (const auto& info : std::span(submit.pCommandBufferInfos, submit.commandBufferInfoCount))
      batch.commands.push_back(info.commandBuffer);
  }
  return from(queue).submit(std::move(batches), fence);
}

VkResult api::queue_submit(VkQueue queue, std::uint32_t count, const VkSubmitInfo* submits,
                           VkFence fence) {
  std::vector<Queue::Batch> batches;
  for (const VkSubmitInfo& submit : std::span(submits, count)) {
    const auto* given = find_in<VkTimelineSemaphoreSubmitInfo>(
        submit.pNext, VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO);
    const auto values = given != nullptr ? *given : VkTimelineSemaphoreSubmitInfo{};
    const auto numbers = [](const std::uint64_t* first, std::uint32_t size) {
      return std::span(first, first != nullptr ? size : 0);
    };
    batches.push_back(
        {uses_of({submit.pWaitSemaphores, submit.waitSemaphoreCount},
                 numbers(values.pWaitSemaphoreValues, values.waitSemaphoreValueCount)),
         copy_of(submit.pCommandBuffers, submit.commandBufferCount),
         uses_of({submit.pSignalSemaphores, submit.signalSemaphoreCount},
                 numbers(values.pSignalSemaphoreValues, values.signalSemaphoreValueCount))});
  }
  return from(queue).submit(std::move(batches), fence);
}

VkResult api::queue_wait_idle(VkQueue queue) {
  return from(queue).monitor.wait([&] { return from(queue).is_idle(); });
}

}  // namespace wavekiln::driver
