// The one lock under which a device's queues, fences, semaphores, events and queries change, and
// the place where threads wait for such changes.
#pragma once

#include <vulkan/vulkan_core.h>

#include <atomic>
#include <condition_variable>
#include <mutex>

#include "driver/callback.h"

namespace wavekiln::driver {

class Monitor {
 public:
  static constexpr std::uint64_t for_ever = UINT64_MAX;

  template <class Change>
  void change(const Change& make) {
    {
      const std::scoped_lock lock(mutex_);
      make();
      ++changes_;
    }
    changed_.notify_all();
  }

  /// Calls `holds` under the lock until it is true. Gives `VK_SUCCESS`, `VK_TIMEOUT` or
  /// `VK_ERROR_DEVICE_LOST`.
  VkResult wait(Callback<bool()> holds, std::uint64_t nanoseconds = for_ever);
  /// The same with no wait, and `VK_NOT_READY` for its result.
  VkResult poll(Callback<bool()> holds);

  /// Calls `serve` as a queue's thread, or in its place. It must not throw, and must return once a
  /// wait fails.
  void run_queue(Callback<void()> serve);

  /// Ends every wait, now and later. The application may free everything once it hears of the loss,
  /// so its own waits end only when all queues have stopped.
  void lose_device() {
    change([&] { lost_ = true; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::atomic<std::uint64_t> changes_ = 0;
  bool lost_ = false;
  unsigned running_queues_ = 0;
};

}  // namespace wavekiln::driver
