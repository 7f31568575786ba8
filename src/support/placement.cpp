// A thread moves by narrowing its affinity for a moment. All here is a hint, so stale facts and
// failed calls do no harm.
#include "support/placement.h"

#include <cstring>

#if defined(__linux__)
#include <fcntl.h>
#include <sched.h>
#include <unistd.h>
#endif

namespace wavekiln {

#if defined(__linux__)

namespace {

int current_core() { return sched_getcpu(); }

/// A filter of system calls may come at any time, and may end the process over a new affinity.
bool is_unfiltered() {
  const int file = open("/proc/thread-self/status", O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  std::array<char, 4096> status{};  // Workers must not allocate.
  const bool is_read = read(file, status.data(), status.size() - 1) > 0;
  close(file);
  return is_read && std::strstr(status.data(), "\nSeccomp:\t0\n") != nullptr;
}

}  // namespace

void Placement::move_away() {
  cpu_set_t allowed;
  if (!is_filtered_ && !is_unfiltered()) is_filtered_ = true;
  if (is_filtered_ || sched_getaffinity(0, sizeof allowed, &allowed) != 0) return;
  cpu_set_t unused = allowed;
  for (unsigned i = 0; i < threads_; ++i) {
    if (const int core = cores_[i] - 1; core >= 0) CPU_CLR(core, &unused);
  }
  if (sched_setaffinity(0, sizeof unused, &unused) == 0)
    sched_setaffinity(0, sizeof allowed, &allowed);
}

#else

namespace {
int current_core() { return -1; }
}  // namespace

void Placement::move_away() {}

#endif

// It writes only what has changed, so that all cores keep their copies.
void Placement::arrive(unsigned thread) {
  if (thread >= most_threads) return;
  const int core = current_core() + 1;
  if (cores_[thread] == core) return;
  cores_[thread] = core;
  unsigned known = threads_;
  while (known <= thread && !threads_.compare_exchange_weak(known, thread + 1)) continue;
}

bool Placement::is_crowded(unsigned thread) {
  arrive(thread);
  const int core = thread < most_threads ? cores_[thread].load() : 0;
  for (unsigned other = 0; core != 0 && other < threads_; ++other) {
    if (other != thread && cores_[other] == core) return true;
  }
  return false;
}

void Placement::spread(unsigned thread) {
  // A system that keeps putting the thread back has its reasons.
  constexpr std::chrono::milliseconds pause{10};
  if (!is_crowded(thread)) return;
  const auto now = Clock::now();
  if (now - moved_at_[thread] < pause) return;
  moved_at_[thread] = now;
  move_away();
  arrive(thread);
}

void Placement::leave(unsigned thread) {
  if (thread < most_threads) cores_[thread] = 0;
}

}  // namespace wavekiln
