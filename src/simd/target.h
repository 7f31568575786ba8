// What the lane-level passes need to know about a processor, and what they promise its compiler.
#pragma once

#include <cstdint>
#include <string_view>

#include "support/processor.h"

namespace wavekiln::simd {

struct Target {
  std::string_view name;
  std::uint32_t vector_bytes = 16;
  std::uint32_t registers = 16;
  bool mask_registers = false;
  bool converts_f16 = false;
  bool has_fma = false;
  /// In one instruction, for scalars of 32 and 64 bits.
  bool gathers = false;
  bool scatters = false;
  /// Its compiler finds sums of the products of two words' bytes, and has instructions for them.
  bool dots_bytes = false;

  /// Elements of 32 bits in a register. This is also the size of a subgroup.
  [[nodiscard]] constexpr std::uint32_t lanes() const { return vector_bytes / 4; }
};

constexpr Target target_for(InstructionSet set) {
  switch (set) {
    case InstructionSet::sse2: return {"sse2", 16, 16, false, false, false};
    case InstructionSet::avx2: return {"avx2", 32, 16, false, true, true, true, false, true};
    case InstructionSet::avx512: return {"avx512", 64, 32, true, true, true, true, true, true};
    case InstructionSet::neon: return {"neon", 16, 32, false, true, true};
    case InstructionSet::other: break;
  }
  return {"generic"};
}

/// Lane-level code may read this many bytes before and after a shared variable, and write back what
/// it read. Nothing but the workgroup's own core can notice.
inline constexpr std::uint32_t shared_margin = 512;

}  // namespace wavekiln::simd
