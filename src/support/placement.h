// Keeps a team's threads on different cores. Where other programs are busy too, Linux may wake one
// thread on the core of another and leave it there, and the two are then slower than one alone.
#pragma once

#include <array>
#include <atomic>
#include <chrono>

namespace wavekiln {

/// Each thread makes its own calls, with its own number. They do nothing on other systems.
class Placement {
 public:
  /// Notes where the thread runs.
  void arrive(unsigned thread);
  /// The same, and gives whether another of the team was last seen there.
  bool is_crowded(unsigned thread);
  /// If it is, moves the thread to a core that the team does not use. It is not bound to that.
  void spread(unsigned thread);
  /// The thread goes to sleep.
  void leave(unsigned thread);

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr unsigned most_threads = 256;

  void move_away();

  /// One more than each thread's core; 0 where none is known.
  std::array<std::atomic<int>, most_threads> cores_{};
  std::atomic<unsigned> threads_ = 0;
  std::atomic<bool> is_filtered_ = false;  ///< A filter of system calls is never taken off.
  std::array<Clock::time_point, most_threads> moved_at_{};
};

}  // namespace wavekiln
