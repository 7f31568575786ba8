// The text of a card's identity, which must be the same whichever API gave its bytes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "support/format.h"

namespace wavekiln::hal {

/// Empty for a driver that gives only zeros.
inline std::string uuid_text(std::span<const std::uint8_t, 16> bytes) {
  if (std::ranges::max(bytes) == 0) return {};
  std::string digits = join(bytes, "", [](std::uint8_t byte) { return text("{:02x}", byte); });
  for (const std::size_t at : {20, 16, 12, 8}) digits.insert(at, 1, '-');
  return digits;
}

}  // namespace wavekiln::hal
