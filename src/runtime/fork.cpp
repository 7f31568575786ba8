// Which drivers a child of fork() has inherited.
#include "runtime/fork.h"

#include <algorithm>
#include <atomic>

#include "runtime/registry.h"

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace wavekiln::runtime {
namespace {

// A bit for each back end. They are atomics, since a fork could leave a mutex locked.
std::atomic<std::uint64_t> started = 0;
std::atomic<std::uint64_t> inherited = 0;

std::uint64_t bit_of(std::string_view backend) {
  const std::span<const BackendEntry> entries = backend_entries();
  return std::uint64_t{1} << (std::ranges::find(entries, backend, &BackendEntry::name) -
                              entries.begin());
}

}  // namespace

void note_driver_started(std::string_view backend) {
#if !defined(_WIN32)
  [[maybe_unused]] static const int registered =
      pthread_atfork(nullptr, nullptr, [] { inherited = started.load(); });
#endif
  started |= bit_of(backend);
}

bool is_driver_inherited(std::string_view backend) noexcept {
  const std::uint64_t bits = inherited.load(std::memory_order_relaxed);
  return bits != 0 && (bits & bit_of(backend)) != 0;
}

}  // namespace wavekiln::runtime
