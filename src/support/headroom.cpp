// The memory is never touched, so asking takes two system calls.
#include "support/headroom.h"

#include <atomic>
#include <cstdlib>
#include <new>

#if defined(__linux__)
#include <sys/mman.h>
#endif

namespace wavekiln {
namespace {

constinit std::atomic<std::uint64_t> promised = 0;

bool is_available(std::uint64_t bytes) {
#if defined(__linux__)
  // Freeing a large block of malloc's would change how it treats the application's.
  void* const block = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return block != MAP_FAILED && munmap(block, bytes) == 0;
#else
  void* volatile block = std::malloc(bytes);
  const bool given = block != nullptr;
  std::free(block);
  return given;
#endif
}

}  // namespace

Headroom::Headroom(std::uint64_t bytes) : bytes_(bytes) {
  const std::uint64_t total = promised += bytes;
  if (is_available(total)) return;
  promised -= bytes;
  throw std::bad_alloc();
}

Headroom::~Headroom() { promised -= bytes_; }

}  // namespace wavekiln
