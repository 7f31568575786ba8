// Views that start where an API cannot bind a buffer.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "hal/resources.h"

namespace wavekiln::hal {

inline bool needs_skips(std::span<const Argument> arguments, std::uint64_t alignment) {
  return std::ranges::any_of(
      arguments, [&](const Argument& argument) { return argument.offset % alignment != 0; });
}

/// Moves the start of each of `arrays` (`passes::array_params`) back to a multiple of `alignment`,
/// and appends the parameters of `passes::offset_buffers`.
void skip_to_views(std::vector<Argument>& arguments, const auto& arrays, std::uint64_t alignment) {
  for (const auto& [index, stride] : arrays) {
    const std::uint64_t skipped = arguments[index].offset % std::lcm(alignment, stride);
    arguments[index].offset -= skipped;
    arguments.push_back({.bits = skipped / stride});
  }
}

}  // namespace wavekiln::hal
