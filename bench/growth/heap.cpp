// Counts what `new` gives. Unlike the resident size, that does not depend on what ran before.
#include <malloc.h>

#include <atomic>
#include <cstdlib>
#include <new>

#include "growth.h"

namespace {

std::atomic<std::size_t> in_use = 0;
std::atomic<std::size_t> at_start = 0;
std::atomic<std::size_t> peak = 0;

void* counted(void* block) {
  if (block == nullptr) throw std::bad_alloc();
  const std::size_t now = in_use += malloc_usable_size(block);
  if (now > peak) peak = now;
  return block;
}

}  // namespace

std::size_t take_peak_bytes() { return peak.exchange(in_use) - at_start.exchange(in_use); }

void* operator new(std::size_t bytes) { return counted(std::malloc(bytes)); }
void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return counted(memalign(static_cast<std::size_t>(alignment), bytes));
}
void operator delete(void* block) noexcept {
  in_use -= malloc_usable_size(block);
  std::free(block);
}
void operator delete(void* block, std::size_t /*bytes*/) noexcept { operator delete(block); }
void operator delete(void* block, std::align_val_t /*alignment*/) noexcept {
  operator delete(block);
}
