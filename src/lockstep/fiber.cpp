#include "lockstep/fiber.h"

#include <sys/mman.h>

#include "support/error.h"

// swapcontext would make a system call each time, for the signal mask.
asm(R"(
  .pushsection .text
  .globl wavekiln_switch_fiber
  .hidden wavekiln_switch_fiber
  .type wavekiln_switch_fiber, @function
wavekiln_switch_fiber:
  .irp saved, rbp, rbx, r12, r13, r14, r15
  push %\saved
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp saved, r15, r14, r13, r12, rbx, rbp
  pop %\saved
  .endr
  ret
  .size wavekiln_switch_fiber, . - wavekiln_switch_fiber
  .popsection
)");

namespace wavekiln::lockstep {
namespace {

constexpr std::size_t page = 4096;
// An odd number of pages, and a shift within the last, spread the stacks over the caches' sets.
constexpr std::size_t stack_bytes = 257 * page;
constexpr std::size_t saved_registers = 6;

}  // namespace

Stacks::Stacks(std::size_t count)
    : memory_(static_cast<std::byte*>(mmap(nullptr, count * stack_bytes, PROT_READ | PROT_WRITE,
                                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))),
      count_(count) {
  if (memory_ == MAP_FAILED) fail(ErrorCode::out_of_memory, "no room for {} stacks", count);
}

Stacks::~Stacks() { munmap(memory_, count_ * stack_bytes); }

Context Stacks::start(std::size_t index, void (*function)()) {
  for (; guarded_ <= index; ++guarded_) mprotect(memory_ + guarded_ * stack_bytes, page, PROT_NONE);
  auto* const top =
      reinterpret_cast<void**>(memory_ + (index + 1) * stack_bytes - index % 11 * 320);
  top[-1] = nullptr;  // Where a call would have left its return address.
  top[-2] = reinterpret_cast<void*>(function);
  return top - 2 - saved_registers;
}

}  // namespace wavekiln::lockstep
