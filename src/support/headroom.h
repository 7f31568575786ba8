// Asks for memory ahead of code that cannot recover from a failed allocation.
#pragma once

#include <cstdint>

namespace wavekiln {

/// Throws `std::bad_alloc` unless the system could now give so many bytes, besides those of the
/// other such objects that exist. It keeps none of them, so other threads may still take them.
class Headroom {
 public:
  explicit Headroom(std::uint64_t bytes);
  Headroom(const Headroom&) = delete;
  Headroom& operator=(const Headroom&) = delete;
  ~Headroom();

 private:
  std::uint64_t bytes_;
};

}  // namespace wavekiln
