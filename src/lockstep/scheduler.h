// Runs one group's threads in turns. A thread runs until it waits or returns, and takes a stack of
// its own only if the one before it had to wait.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "lockstep/fiber.h"
#include "lockstep/image.h"

namespace wavekiln::lockstep {

class Scheduler {
 public:
  static constexpr unsigned max_threads = 1024;
  static constexpr unsigned max_lanes = 64;

  /// The calling thread's.
  static Scheduler& get();

  /// The group is the one that `state` describes. Throws `kernel_fault`.
  void run(State& state, Entry entry, const void* arguments, bool barriers_skip_finished);

 private:
  struct Fiber : Thread {
    Context context = nullptr;  ///< Null unless it is suspended.
    Combine combine = nullptr;
  };

  static void fiber_main();
  static void barrier();
  static Mask meet(void* slot, Combine combine);
  static void fail(Text message);

  void arrange();
  void suspend();
  void go_on(Context& from, Fiber* to);
  /// Null once all have returned, or there is a fault.
  Fiber* next();
  void hold_meeting();
  bool pass_barrier();

  Stacks stacks_{max_threads};
  std::size_t stacks_used_ = 0;
  Context caller_ = nullptr;
  State* state_ = nullptr;
  Entry entry_ = nullptr;
  const void* arguments_ = nullptr;
  bool barriers_skip_finished_ = false;
  std::string fault_;

  std::array<unsigned, 4> shape_{};  ///< The sizes of group and subgroup that `fibers_` has.
  std::vector<Fiber> fibers_;
  std::vector<Mask> all_;         ///< For each subgroup, the lanes that it has,
  std::vector<Mask> at_barrier_;  ///< and those that wait to start or to pass a barrier.

  // The one subgroup that is running.
  std::size_t upcoming_ = 0;  ///< The one after it.
  Fiber* lanes_ = nullptr;
  Mask ready_ = 0;
  Mask meeting_ = 0;
  Mask met_ = 0;
  std::array<void*, max_lanes> slots_{};
};

}  // namespace wavekiln::lockstep
