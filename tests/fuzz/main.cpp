// libFuzzer's way in. Its own limits count wall time, which means little on a busy machine, so
// these count processor time.
#include <sys/time.h>

#include <csignal>
#include <cstdint>
#include <cstdlib>

#include "fuzz/harness.h"

// NOLINTBEGIN(readability-identifier-naming)

extern "C" int LLVMFuzzerInitialize(int* /*argc*/, char*** /*argv*/) {
  // At RLIMIT_CPU, libFuzzer is asked to finish. After an abort, it saves the input.
  std::signal(SIGXCPU, [](int) { std::raise(SIGUSR1); });
  std::signal(SIGPROF, [](int) { std::abort(); });
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  constexpr itimerval longest_input{.it_value = {.tv_sec = 30}};
  setitimer(ITIMER_PROF, &longest_input, nullptr);
  wavekiln::fuzz::try_input({reinterpret_cast<const char*>(bytes), size});
  return 0;
}

// NOLINTEND(readability-identifier-naming)
