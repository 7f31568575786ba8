// Running clang, in servers that are kept for the next time.
#pragma once

#include <span>
#include <string>

namespace wavekiln::lockstep {

/// Changes with the compiler. Throws `unavailable` if there is none.
std::string clang_identity();

/// As `clang -cc1` would. Throws `compile_failed` with its messages. Any thread may call it.
void run_clang(std::span<const std::string> arguments);

}  // namespace wavekiln::lockstep
