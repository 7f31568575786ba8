// The buffers that shaders may reach by address. Only the checker needs to know them.
#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <span>

#include "driver/memory.h"

namespace wavekiln::driver {

class AddressBook {
 public:
  using Ranges = std::span<const std::span<std::byte>>;

  void add(const Buffer& buffer, const Memory& memory);
  /// Takes a buffer, or memory with all that is bound to it.
  void remove(const Object* object);

  /// None of the ranges overlaps another, or is freed while `use` runs.
  void with_ranges(const std::function<void(Ranges)>& use) const;

 private:
  mutable std::mutex mutex_;
  std::map<const Buffer*, const Memory*> bound_;
};

}  // namespace wavekiln::driver
