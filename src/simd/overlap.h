// What tile code must allow for. The less it is, the more streams from loads to stores.
#pragma once

#include <cstdint>

namespace wavekiln::simd {

/// How memory that a kernel writes may also be another of its arguments.
enum class Overlap : std::uint8_t {
  none,
  in_step,  ///< Only as matrices in which the same indices give the same element.
  any,
};

}  // namespace wavekiln::simd
