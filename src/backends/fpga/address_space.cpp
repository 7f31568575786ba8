// First fit, over a list of gaps that are joined as they meet.
#include "backends/fpga/address_space.h"

#include <algorithm>

#include "support/math.h"

namespace wavekiln::fpga {
namespace {

std::uint64_t footprint(std::uint64_t bytes) {
  return round_up(bytes, AddressSpace::page) + AddressSpace::page;
}

}  // namespace

std::optional<std::uint32_t> AddressSpace::take(std::uint64_t bytes) {
  const std::uint64_t size = footprint(bytes);
  const auto gap = std::ranges::find_if(free_, [&](const auto& it) { return it.second >= size; });
  if (gap == free_.end()) return std::nullopt;
  const auto [address, room] = *gap;
  if (room > size) free_.emplace(address + size, room - size);
  free_.erase(gap);
  return static_cast<std::uint32_t>(address);
}

void AddressSpace::give_back(std::uint32_t address, std::uint64_t bytes) {
  const auto join_next = [&](auto gap) {
    const auto next = std::next(gap);
    if (next == free_.end() || gap->first + gap->second != next->first) return;
    gap->second += next->second;
    free_.erase(next);
  };
  const auto gap = free_.emplace(address, footprint(bytes)).first;
  join_next(gap);
  if (gap != free_.begin()) join_next(std::prev(gap));
}

}  // namespace wavekiln::fpga
