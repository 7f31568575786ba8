// A job is open from when it is announced until the caller finds no item left. Workers may join
// only while it is open, so the caller never waits for one that is slow to wake.
#include "support/thread_pool.h"

#include <wavekiln/detail/ranks.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <limits>
#include <mutex>
#include <system_error>

#include "support/error.h"
#include "support/host.h"
#include "support/log.h"
#include "support/parse_number.h"
#include "support/placement.h"
#include "support/processor.h"
#include "support/thread.h"

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace wavekiln {
namespace {

using Clock = std::chrono::steady_clock;

/// A thread that waits.
struct Waiter {
  Placement& placement;
  unsigned thread;
  Clock::time_point working_since;
};

/// Spins for about as long as sleeping and waking again would take, or longer after long work.
/// While others are `working` it allows for one of them being half as fast: a virtual core that has
/// slept often wakes beside a busy one, which then lags in the next job too. Gives whether `done`
/// came true.
template <class Done>
bool spin_until(const Done& done, const Waiter& waiter, const std::atomic<unsigned>& working) {
  using namespace std::chrono_literals;
  if (done()) return true;
  const auto start = Clock::now();
  const auto worked = start - waiter.working_since;
  const auto latest = start + std::min<Clock::duration>(2 * worked, 5ms);
  auto bedtime = start + std::clamp<Clock::duration>(worked / 2, 100us, 5ms);
  for (auto now = start; now < bedtime; now = Clock::now()) {
    for (int i = 0; i < 32; ++i) {
      if (done()) return true;
      spin_pause();
    }
    // What it waits for may be waiting for this core.
    if (waiter.placement.is_crowded(waiter.thread)) std::this_thread::yield();
    if (now < latest && working != 0) bedtime = std::max(bedtime, now + 150us);
  }
  return false;
}

/// A place for one thread to wait until a condition on atomics holds.
class Signal {
 public:
  template <class Done>
  void wait(const Done& done, const Waiter& waiter, const std::atomic<unsigned>& working) {
    if (spin_until(done, waiter, working)) return;
    waiter.placement.leave(waiter.thread);
    std::unique_lock lock(mutex_);
    asleep_ = true;
    woken_.wait(lock, done);
    asleep_ = false;
  }

  /// Call it after making the condition true.
  void notify() {
    if (!asleep_) return;
    {
      const std::lock_guard not_between_test_and_sleep(mutex_);
    }
    woken_.notify_one();
  }

 private:
  std::atomic<bool> asleep_ = false;
  std::mutex mutex_;
  std::condition_variable woken_;
};

/// One thread's share of the job, and its doorbell.
struct Seat {
  alignas(cache_line) std::atomic<std::uint64_t> next = 0;
  std::uint64_t end = 0;
  alignas(cache_line) std::atomic<bool> called = false;
  Signal signal;
};

class Pool {
 public:
  void run(const ParallelWork& work, std::uint64_t count, unsigned threads) {
    const std::lock_guard one_job_at_a_time(mutex_);
    work_ = &work;
    threads_ = hire(threads);
    const std::uint64_t share = count / threads_;
    // Small enough to even out the threads, large enough that taking one costs nothing.
    run_length_ = std::max<std::uint64_t>(share / 32, 1);
    std::uint64_t begin = 0;
    for (unsigned i = 0; i < threads_; ++i) {
      seats_[i].next.store(begin, std::memory_order_relaxed);
      begin += share + (i < count % threads_ ? 1 : 0);
      seats_[i].end = begin;
    }
    placement_.arrive(0);
    helpers_ = open;
    for (unsigned i = 1; i < threads_; ++i) {
      seats_[i].called = true;
      seats_[i].signal.notify();
    }
    const auto start = Clock::now();
    take_items(0);
    helpers_ -= open;
    finished_.wait([&] { return helpers_ == 0; }, {placement_, 0, start}, helpers_);
  }

 private:
  static constexpr unsigned open = 1U << 31;

  /// Gives how many threads there are: the system may refuse more.
  unsigned hire(unsigned wanted) {
    while (seats_.size() < wanted && !refused_) {
      const auto index = static_cast<unsigned>(seats_.size());
      Seat& seat = seats_.emplace_back();
      try {
        start_thread([this, &seat, index] { serve(seat, index); }).detach();
      } catch (const std::system_error& error) {
        seats_.pop_back();
        refused_ = true;
        log_line(LogLevel::warning, "using {} threads, not {}: {}", index, wanted, error.what());
      } catch (const std::bad_alloc&) {
        seats_.pop_back();
        throw;
      }
    }
    return std::min(wanted, static_cast<unsigned>(seats_.size()));
  }

  [[noreturn]] void serve(Seat& seat, unsigned index) {
    const DefaultFloatMode mode;
    auto start = Clock::now();
    while (true) {
      seat.signal.wait([&] { return seat.called.load(); }, {placement_, index, start}, helpers_);
      placement_.spread(index);
      start = Clock::now();
      seat.called = false;
      if (!join()) continue;
      // A late worker may meet a newer job, which has no seat for it.
      if (index < threads_) take_items(index);
      if (--helpers_ == 0) finished_.notify();
    }
  }

  bool join() {
    unsigned seen = helpers_;
    while ((seen & open) != 0) {
      if (helpers_.compare_exchange_weak(seen, seen + 1)) return true;
    }
    return false;
  }

  void take_items(unsigned thread) {
    for (unsigned i = 0; i < threads_; ++i) {
      Seat& seat = seats_[(thread + i) % threads_];
      while (seat.next.load(std::memory_order_relaxed) < seat.end) {
        const std::uint64_t begin = seat.next.fetch_add(run_length_, std::memory_order_relaxed);
        if (begin < seat.end) work_->run(thread, begin, std::min(begin + run_length_, seat.end));
      }
    }
  }

  std::mutex mutex_;
  bool refused_ = false;
  // The job. It changes only while it is closed and has no helpers.
  std::deque<Seat> seats_{1};
  const ParallelWork* work_ = nullptr;
  unsigned threads_ = 0;
  std::uint64_t run_length_ = 0;
  /// Workers inside the job, plus `open`.
  alignas(cache_line) std::atomic<unsigned> helpers_ = 0;
  Signal finished_;
  alignas(cache_line) Placement placement_;
};

/// Pools are never destroyed: their workers sleep through the end of the process. A child of fork()
/// has none of those workers, and perhaps a locked mutex, so it takes a new pool.
Pool& pool() {
  static Pool* current = [] {
#if !defined(_WIN32)
    pthread_atfork(nullptr, nullptr, [] { current = new Pool; });
#endif
    return new Pool;
  }();
  return *current;
}

/// Reading a container's limits takes longer than a launch, so a recent answer will do.
unsigned recent_cores() {
  constexpr std::chrono::milliseconds lifetime{250};
  static std::atomic<unsigned> cores = 0;
  static std::atomic<Clock::time_point> read_at;
  const auto now = Clock::now();
  if (cores == 0 || now - read_at.load() > lifetime) {
    cores = std::max(host_info().cores, 1U);
    read_at = now;
  }
  return cores;
}

/// This process's share of cores that others use too.
constinit std::atomic<unsigned> thread_limit = std::numeric_limits<unsigned>::max();

}  // namespace

void detail::limit_threads(unsigned threads) noexcept { thread_limit = std::max(threads, 1U); }

unsigned usable_threads() { return allowed_threads(recent_cores()); }

unsigned allowed_threads(unsigned cores) {
  const auto setting = environment("WAVEKILN_THREADS");
  if (!setting) return std::min(cores, thread_limit.load());
  const unsigned threads = parse_number<unsigned>(*setting).value_or(0);
  if (threads == 0) {
    fail(ErrorCode::invalid_argument,
         "WAVEKILN_THREADS is \"{}\"; set it to a whole number from 1 up, or unset it", *setting);
  }
  return std::min(threads, cores);
}

void run_in_parallel(const ParallelWork& work, std::uint64_t count, unsigned threads) {
  const DefaultFloatMode mode;
  if (threads > 1 && count > 1) {
    pool().run(work, count, static_cast<unsigned>(std::min<std::uint64_t>(threads, count)));
  } else if (count > 0) {
    work.run(0, 0, count);
  }
}

}  // namespace wavekiln
