// A queue carries out what is submitted, in order: on a thread of its own, which starts at the
// first submission, or on one that is waiting for that work.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <memory>
#include <thread>
#include <vector>

#include "driver/frame_counters.h"
#include "driver/monitor.h"
#include "driver/object.h"

namespace wavekiln::driver {

class Execution;

class Queue : public Object {
 public:
  struct Batch {
    std::vector<VkSemaphoreSubmitInfo> waits;
    std::vector<VkCommandBuffer> commands;
    std::vector<VkSemaphoreSubmitInfo> signals;
    VkFence fence = VK_NULL_HANDLE;
    std::function<void()> present;  ///< If set, it is called after the waits.
  };

  /// `counters` may be null.
  Queue(Monitor& of_device, FrameCounters* counters, std::size_t index);
  /// The device must have been lost, which ends the thread.
  ~Queue();

  VkResult submit(std::vector<Batch> batches, VkFence fence);
  /// For a thread that is about to wait, with no time limit, for any batches that are `awaited`.
  /// It carries them out, and those before them, unless another thread is at work here. That saves
  /// two wake-ups, and a thread more than there are cores, which makes two workers share one.
  void help(Callback<bool(const Batch&)> awaited);
  /// Only under the monitor.
  [[nodiscard]] bool is_idle() const { return batches_.empty(); }

  Monitor& monitor;

 private:
  using Clock = std::chrono::steady_clock;

  void serve();
  /// Carries out the first batch if nobody else does and `wanted` holds under the monitor.
  bool take_turn(Callback<bool()> wanted);
  [[nodiscard]] bool can_start() const { return !busy_ && !is_idle(); }

  FrameCounters* counters_;
  std::size_t index_;
  std::deque<Batch> batches_;       ///< The first stays until it is done.
  std::atomic<bool> busy_ = false;  ///< A thread is carrying it out, and owns `run_`.
  Clock::time_point submitted_;     ///< When it last ceased to be idle.
  bool expects_help_ = false;       ///< The last wait came straight after its submission.
  std::unique_ptr<Execution> run_;
  std::thread thread_;
};
WK_HANDLE(VkQueue, Queue);

}  // namespace wavekiln::driver
