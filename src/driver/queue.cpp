// Submission, and the queue's thread. A batch may wait for what is signalled only later.
#include "driver/queue.h"

#include "driver/command_buffer.h"
#include "driver/synchronization.h"
#include "support/processor.h"
#include "support/thread.h"

namespace wavekiln::driver {
namespace {

/// How long the queue's thread leaves new work to an application that waits straight away.
constexpr std::chrono::microseconds head_start{50};
/// A batch may have to compile shaders.
constexpr std::size_t least_stack = 2 << 20;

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

Queue::Queue(Monitor& of_device, FrameCounters* counters, std::size_t index)
    : monitor(of_device), counters_(counters), index_(index) {}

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
  monitor.change([&] {
    if (is_idle()) submitted_ = Clock::now();
    // All of them, or none if memory runs out.
    batches_.insert(batches_.end(), std::move_iterator(batches.begin()),
                    std::move_iterator(batches.end()));
  });
  return VK_SUCCESS;
}

bool Queue::take_turn(Callback<bool()> wanted) try {
  const Batch* next = nullptr;
  monitor.poll([&] {
    if (wanted() && can_start()) {
      next = &batches_.front();
      busy_ = true;
    }
    return true;
  });
  if (next == nullptr) return false;
  const DefaultFloatMode mode;
  if (!run_)
    run_ = std::make_unique<Execution>(monitor, counters_, text("Vulkan queue {}", index_));
  carry_out(*next, *run_);
  monitor.change([&] {
    for (const auto& use : next->signals) from(use.semaphore).value = value_of(use);
    if (next->fence != VK_NULL_HANDLE) from(next->fence).is_set = true;
    batches_.pop_front();
    busy_ = false;
  });
  return true;
} catch (...) {
  failed("the device is lost");
  run_.reset();
  monitor.lose_device();
  return false;
}

void Queue::serve() {
  Clock::time_point not_before;
  const auto has_work = [&] {
    not_before = expects_help_ ? submitted_ + head_start : Clock::time_point();
    return can_start();
  };
  while (monitor.wait(has_work) == VK_SUCCESS) {
    while (Clock::now() < not_before && !busy_) std::this_thread::yield();
    take_turn([] { return true; });
  }
}

void Queue::help(Callback<bool(const Batch&)> awaited) {
  if (stack_room() < least_stack) return;
  const auto arrived = Clock::now();
  const auto is_pending = [&] {
    const bool found = std::ranges::any_of(batches_, awaited);
    if (found) expects_help_ = arrived < submitted_ + head_start;
    return found;
  };
  monitor.run_queue([&] {
    while (take_turn(is_pending)) {
    }
  });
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
  from(queue).help([](const Queue::Batch&) { return true; });
  return from(queue).monitor.wait([&] { return from(queue).is_idle(); });
}

}  // namespace wavekiln::driver
