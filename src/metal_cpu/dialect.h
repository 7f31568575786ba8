// How clang is set up for a version of the Metal Shading Language.
#pragma once

#include "lockstep/program.h"

namespace wavekiln::metal_cpu {

struct Dialect {
  std::uint64_t version = 0;  ///< As `__METAL_VERSION__` gives it: 320.
  bool fast_math = true;
  bool matrices = false;
  auto operator<=>(const Dialect&) const = default;
};

/// It lasts as long as the process.
const lockstep::Language& language_for(const Dialect& dialect);

}  // namespace wavekiln::metal_cpu
