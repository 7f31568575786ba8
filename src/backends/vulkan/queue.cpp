// Batches go from open to running to idle.
#include "backends/vulkan/queue.h"
#include "support/thread.h"

#include <wavekiln/error.h>

#include <utility>

namespace wavekiln::vulkan {
namespace {

constexpr std::chrono::microseconds longest_delay{200};
/// Beyond this the host waits for the device.
constexpr std::size_t max_running_batches = 256;

}  // namespace

Queue::Queue(const Context& context, Engine engine)
    : context_(context), engine_(engine), driver_queue_(context.take_queue(engine)) {
  const VkSemaphoreTypeCreateInfo timeline{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                           .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE};
  const VkSemaphoreCreateInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline};
  semaphore_ = WK_VULKAN_CREATE(context, Semaphore, info);
  submitter_ = start_thread([this] { submit_when_due(); });
}

Queue::~Queue() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  submitter_.join();
  // On a lost device this returns in finite time, and everything may then be destroyed.
  const std::scoped_lock lock(driver_queue_.mutex);
  context_.vkQueueWaitIdle(driver_queue_.handle);
}

Serial Queue::flush() {
  const std::scoped_lock lock(mutex_);
  context_.throw_if_lost();
  if (open_) submit();
  return submitted_;
}

void Queue::follow(const Queue& other, Serial serial) {
  if (&other == this || serial == 0) return;
  const std::scoped_lock lock(mutex_);
  context_.throw_if_lost();
  if (open_) submit();
  begin_command(0).in_use.push_back(other.semaphore_);
  open_follows_ = {other.semaphore_.get(), serial};
  end_command();
}

void Queue::wait(Serial serial) {
  wait_for_semaphore(std::min(serial, flush()));
  const std::scoped_lock lock(mutex_);
  retire();
}

bool Queue::has_run(Serial serial) {
  const std::scoped_lock lock(mutex_);
  retire();
  return submitted_ - running_.size() >= serial;
}

bool Queue::is_idle() {
  const std::scoped_lock lock(mutex_);
  retire();
  return !open_ && running_.empty();
}

Batch& Queue::begin_command(std::uint32_t descriptors) {
  context_.throw_if_lost();
  if (open_ && !open_->has_room(descriptors)) submit();
  if (!open_) open_batch();
  open_->begin_command(descriptors);
  return *open_;
}

void Queue::end_command() {
  if (std::chrono::steady_clock::now() >= due_) {
    submit();
  } else if (std::exchange(submitter_asleep_, false)) {
    wake_.notify_one();
  }
}

void Queue::open_batch() {
  if (running_.size() >= max_running_batches) wait_for_semaphore(submitted_ - running_.size() + 1);
  retire();
  if (idle_.empty()) {
    idle_.push_back(std::make_unique<Batch>(context_, VK_COMMAND_BUFFER_LEVEL_PRIMARY, engine_));
  }
  idle_.back()->begin();
  open_ = std::move(idle_.back());
  idle_.pop_back();
}

void Queue::submit() {
  open_->show_to_host();
  context_.check_fatal(context_.vkEndCommandBuffer(open_->commands), "vkEndCommandBuffer");
  const Batch& batch = *running_.emplace_back(std::move(open_));
  ++submitted_;
  const auto [followed, followed_serial] = std::exchange(open_follows_, {});
  const std::uint32_t waits = followed != VK_NULL_HANDLE ? 1 : 0;
  const VkPipelineStageFlags stages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  VkSemaphore own = semaphore_.get();
  const VkTimelineSemaphoreSubmitInfo values{
      .sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
      .waitSemaphoreValueCount = waits,
      .pWaitSemaphoreValues = &followed_serial,
      .signalSemaphoreValueCount = 1,
      .pSignalSemaphoreValues = &submitted_};
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = &values,
                          .waitSemaphoreCount = waits,
                          .pWaitSemaphores = &followed,
                          .pWaitDstStageMask = &stages,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &batch.commands,
                          .signalSemaphoreCount = 1,
                          .pSignalSemaphores = &own};
  const std::scoped_lock lock(driver_queue_.mutex);
  context_.check_fatal(context_.vkQueueSubmit(driver_queue_.handle, 1, &info, VK_NULL_HANDLE),
                       "vkQueueSubmit");
  due_ = std::chrono::steady_clock::now() + longest_delay;
}

void Queue::wait_for_semaphore(Serial serial) const {
  VkSemaphore semaphore = semaphore_.get();
  const VkSemaphoreWaitInfo info{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO,
                                 .semaphoreCount = 1,
                                 .pSemaphores = &semaphore,
                                 .pValues = &serial};
  context_.check_fatal(context_.vkWaitSemaphores(context_.device, &info, UINT64_MAX),
                       "vkWaitSemaphores");
}

void Queue::retire() {
  context_.throw_if_lost();
  if (running_.empty()) return;
  Serial reached = 0;
  context_.check_fatal(
      context_.vkGetSemaphoreCounterValue(context_.device, semaphore_.get(), &reached),
      "vkGetSemaphoreCounterValue");
  // A driver may release the waiters of a lost device by setting the count to its greatest value.
  if (reached > submitted_)
    context_.check_fatal(VK_ERROR_DEVICE_LOST, "vkGetSemaphoreCounterValue");
  while (submitted_ - running_.size() < reached) {
    running_.front()->in_use.clear();
    idle_.push_back(std::move(running_.front()));
    running_.pop_front();
  }
}

void Queue::submit_when_due() {
  std::unique_lock lock(mutex_);
  while (!stopping_) {
    if (!open_ || context_.is_lost()) {
      submitter_asleep_ = true;
      wake_.wait(lock);
    } else if (const auto due = due_; std::chrono::steady_clock::now() < due) {
      wake_.wait_until(lock, due);
    } else {
      try {
        submit();
      } catch (const std::exception&) {
        continue;  // The context keeps a loss for the next call, and anything else is tried again.
      }
    }
  }
}

}  // namespace wavekiln::vulkan
