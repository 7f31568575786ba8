// A thread inherits its maker's mask of signals, so there is no moment at which it could take one.
#include "support/thread.h"

#include <csignal>
#include <cstdint>
#include <utility>

#if !defined(_WIN32)
#include <pthread.h>
#endif

namespace wavekiln {
namespace {

#if !defined(_WIN32)
class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    // Crash reporters, sandboxes and profilers need these in the thread that causes them.
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGSYS, SIGPROF})
      sigdelset(&blocked, own);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};
#endif

}  // namespace

std::thread start_thread(std::function<void()> work) {
#if !defined(_WIN32)
  const BlockedSignals blocked;
#endif
  return std::thread(std::move(work));
}

std::size_t stack_room() {
#if defined(__linux__)
  thread_local const auto stack = [] {
    void* lowest = nullptr;
    std::size_t size = 0;
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
      pthread_attr_getstack(&attributes, &lowest, &size);
      pthread_attr_destroy(&attributes);
    }
    return std::pair(reinterpret_cast<std::uintptr_t>(lowest), size);
  }();
  const auto room = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0)) - stack.first;
  return room < stack.second ? room : 0;
#else
  return 0;
#endif
}

}  // namespace wavekiln
