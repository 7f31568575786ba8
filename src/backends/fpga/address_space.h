// Hands out the addresses that a circuit's memory port reaches.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

namespace wavekiln::fpga {

/// Ranges start on pages, and an unused page follows each, so that running off the end of one
/// never leads straight into another.
class AddressSpace {
 public:
  static constexpr std::uint64_t page = 4096;

  AddressSpace(std::uint32_t first, std::uint64_t bytes) : free_{{first, bytes}} {}

  /// The lowest place with room; nothing if there is none.
  std::optional<std::uint32_t> take(std::uint64_t bytes);
  void give_back(std::uint32_t address, std::uint64_t bytes);

 private:
  std::map<std::uint64_t, std::uint64_t> free_;  ///< Sizes by address. No two touch.
};

}  // namespace wavekiln::fpga
