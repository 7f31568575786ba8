// Cuts a launch that has more workgroups along an axis than one dispatch may into several.
#pragma once

#include <algorithm>
#include <functional>
#include <vector>

#include "hal/resources.h"

namespace wavekiln::hal {

inline bool needs_split(const ir::Size3& groups, std::span<const std::uint32_t, 3> max_groups) {
  return !std::ranges::equal(groups, max_groups, std::less_equal{});
}

/// Calls `dispatch(groups, arguments)` for each part. The kernel has been through
/// `passes::offset_groups`, whose six parameters are appended to `arguments` here.
template <class Dispatch>
void split_grid(const ir::Size3& groups, std::span<const std::uint32_t, 3> max_groups,
                std::span<const Argument> arguments, const Dispatch& dispatch) {
  std::vector<Argument> extended(arguments.begin(), arguments.end());
  extended.resize(extended.size() + 6);
  const std::span added = std::span(extended).last(6);
  ir::Size3 first{};
  for (std::size_t carry = 0; carry < 3;) {
    ir::Size3 part{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      part[axis] = std::min(groups[axis] - first[axis], max_groups[axis]);
      added[axis].bits = first[axis];
      added[3 + axis].bits = groups[axis];
    }
    dispatch(part, std::span<const Argument>(extended));
    // On to the next part, as an odometer turns.
    for (carry = 0; carry < 3; first[carry++] = 0) {
      first[carry] += part[carry];
      if (first[carry] < groups[carry]) break;
    }
  }
}

}  // namespace wavekiln::hal
