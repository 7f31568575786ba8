// Whether a launch needs the code that is careful about overlapping memory.
#pragma once

#include "hal/device.h"

namespace wavekiln::hal {

/// Whether memory that the kernel may write is also, in any part, another of its arguments. A pair
/// does not count if `is_harmless` holds for its two indices.
template <class Predicate>
bool writes_aliased_buffer(std::span<const ir::Param> params, std::span<const Argument> arguments,
                           const Predicate& is_harmless) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    const Argument& written = arguments[i];
    if (written.buffer == nullptr || params[i].read_only) continue;
    for (std::size_t j = 0; j < arguments.size(); ++j) {
      const Argument& other = arguments[j];
      if (j != i && other.buffer == written.buffer &&
          other.offset < written.offset + written.bits &&
          written.offset < other.offset + other.bits && !is_harmless(i, j)) {
        return true;
      }
    }
  }
  return false;
}

inline bool writes_aliased_buffer(std::span<const ir::Param> params,
                                  std::span<const Argument> arguments) {
  return writes_aliased_buffer(params, arguments, [](std::size_t, std::size_t) { return false; });
}

}  // namespace wavekiln::hal
