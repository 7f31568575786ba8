// A queue is a thread that carries out what is submitted, in order. It starts at the first
// submission.
#pragma once

#include <deque>
#include <thread>
#include <vector>

#include "driver/frame_counters.h"
#include "driver/monitor.h"
#include "driver/object.h"

namespace wavekiln::driver {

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
  Queue(Monitor& of_device, FrameCounters* counters, std::size_t index)
      : monitor(of_device), counters_(counters), index_(index) {}
  /// The device must have been lost, which ends the thread.
  ~Queue();

  VkResult submit(std::vector<Batch> batches, VkFence fence);
  /// Only under the monitor.
  [[nodiscard]] bool is_idle() const { return batches_.empty(); }

  Monitor& monitor;

 private:
  void serve();

  FrameCounters* counters_;
  std::size_t index_;
  std::deque<Batch> batches_;  ///< The first stays until it is done.
  std::thread thread_;
};
WK_HANDLE(VkQueue, Queue);

}  // namespace wavekiln::driver
