// A JavaScript exception must never cross C++ frames, which could not catch it. So the glue keeps a
// failure, and it is fetched and thrown here.
#include "browser/promise.h"

#include "browser/glue.h"
#include "support/error.h"

extern "C" {
bool wavekiln_can_wait();
/// Gives whether the promise was fulfilled.
bool wavekiln_wait();
char* wavekiln_failure_code();
char* wavekiln_failure_message();
}

namespace wavekiln::browser {

bool can_wait() { return wavekiln_can_wait(); }

void wait() {
  if (wavekiln_wait()) return;
  const std::string name = take_text(wavekiln_failure_code());
  const std::string message = take_text(wavekiln_failure_message());
  for (const ErrorCode code : {ErrorCode::unavailable, ErrorCode::out_of_memory,
                               ErrorCode::compile_failed, ErrorCode::device_lost}) {
    if (name == to_string(code)) throw_error(code, message);
  }
  throw_error(ErrorCode::device_failure, message);
}

}  // namespace wavekiln::browser
