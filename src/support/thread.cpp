// A thread inherits its maker's mask of signals, so there is no moment at which it could take one.
#include "support/thread.h"

#include <csignal>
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

}  // namespace wavekiln
