// Blocks on a promise of the glue's, by suspending the WebAssembly stack (JSPI) while the page goes
// on. promise.js is the other half.
#pragma once

namespace wavekiln::browser {

/// Whether this browser has JSPI. Without it, nothing may wait.
bool can_wait();

/// Waits for the promise that the glue last gave to `Wavekiln.start`. Throws what that failed with,
/// as an `Error`.
void wait();

}  // namespace wavekiln::browser
