// Stacks, and switching between them, on x86-64.
#pragma once

#include <cstddef>

namespace wavekiln::lockstep {

/// Where a suspended fiber will go on: its stack pointer.
using Context = void*;

/// Suspends the caller into `from`, and goes on in `to`.
extern "C" void wavekiln_switch_fiber(Context* from, Context to);

/// Memory is taken only as they grow. Each ends in a page that faults.
class Stacks {
 public:
  explicit Stacks(std::size_t count);
  Stacks(const Stacks&) = delete;
  Stacks& operator=(const Stacks&) = delete;
  ~Stacks();

  /// A fiber on stack `index` that will call `function`, which must not return.
  Context start(std::size_t index, void (*function)());

 private:
  std::byte* memory_;
  std::size_t count_;
  std::size_t guarded_ = 0;
};

}  // namespace wavekiln::lockstep
