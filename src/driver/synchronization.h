// Fences, semaphores and events. Each is a number that changes only under the device's monitor.
#pragma once

#include "driver/object.h"

namespace wavekiln::driver {

struct Flag : Object {
  explicit Flag(bool initial) : is_set(initial) {}
  bool is_set;
};
WK_HANDLE(VkFence, Flag);
WK_HANDLE(VkEvent, Flag);

/// A binary one is 1 from its signal until its wait.
struct Semaphore : Object {
  Semaphore(bool is_timeline, std::uint64_t initial) : timeline(is_timeline), value(initial) {}
  const bool timeline;
  std::uint64_t value;
};
WK_HANDLE(VkSemaphore, Semaphore);

}  // namespace wavekiln::driver
