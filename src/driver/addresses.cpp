// A buffer's device address is its place in the host's memory.
#include "driver/addresses.h"

#include <algorithm>
#include <vector>

namespace wavekiln::driver {

void AddressBook::add(const Buffer& buffer, const Memory& memory) {
  const std::scoped_lock lock(mutex_);
  bound_[&buffer] = &memory;
}

void AddressBook::remove(const Object* object) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(bound_, [&](const auto& it) { return it.first == object || it.second == object; });
}

void AddressBook::with_ranges(const std::function<void(Ranges)>& use) const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::span<std::byte>> all;
  all.reserve(bound_.size());
  for (const auto& [buffer, memory] : bound_) all.push_back(buffer->range(0));
  std::ranges::sort(all, {}, [](std::span<std::byte> range) { return range.data(); });
  std::vector<std::span<std::byte>> merged;
  for (const std::span<std::byte> range : all) {
    if (merged.empty() || range.data() >= std::to_address(merged.back().end())) {
      merged.push_back(range);
    } else if (std::to_address(range.end()) > std::to_address(merged.back().end())) {
      merged.back() = {merged.back().data(), std::to_address(range.end())};
    }
  }
  use(merged);
}

}  // namespace wavekiln::driver
