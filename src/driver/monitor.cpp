// A wait spins for about as long as sleeping and waking would take, and then sleeps.
#include "driver/monitor.h"

#include <algorithm>
#include <thread>

#include "support/processor.h"

namespace wavekiln::driver {
namespace {

// glibc allocates a loaded library's thread-local variables at their first use, and ends the
// process if it cannot. One variable of this model puts all of the library's in place beforehand.
#if defined(__GLIBC__)
[[gnu::tls_model("initial-exec")]]
#endif
thread_local bool is_queue_thread = false;

}  // namespace

void Monitor::run_queue(Callback<void()> serve) {
  is_queue_thread = true;
  std::unique_lock lock(mutex_);
  ++running_queues_;
  lock.unlock();
  serve();
  lock.lock();
  if (--running_queues_ == 0 && lost_) changed_.notify_all();
  is_queue_thread = false;
}

VkResult Monitor::wait(Callback<bool()> holds, std::uint64_t nanoseconds) {
  using namespace std::chrono;
  // Longer than any process lives, and short enough not to overflow the clock.
  constexpr std::uint64_t longest = std::uint64_t{1} << 62;
  const auto start = steady_clock::now();
  const auto deadline = start + std::chrono::nanoseconds(std::min(nanoseconds, longest));
  const auto bedtime = std::min(deadline, start + microseconds(30));
  std::unique_lock lock(mutex_);
  while (!lost_) {
    if (holds()) return VK_SUCCESS;
    const auto now = steady_clock::now();
    if (now >= deadline) {
      lock.unlock();
      // A caller that polls in a loop would keep a core from the work that it is waiting for.
      if (nanoseconds == 0) std::this_thread::yield();
      return VK_TIMEOUT;
    }
    if (now >= bedtime) {
      changed_.wait_until(lock, deadline);
      continue;
    }
    const std::uint64_t seen = changes_;
    lock.unlock();
    while (changes_ == seen && steady_clock::now() < bedtime) spin_pause();
    lock.lock();
  }
  if (!is_queue_thread) changed_.wait(lock, [&] { return running_queues_ == 0; });
  return VK_ERROR_DEVICE_LOST;
}

VkResult Monitor::poll(Callback<bool()> holds) {
  const VkResult result = wait(holds, 0);
  return result == VK_TIMEOUT ? VK_NOT_READY : result;
}

}  // namespace wavekiln::driver
