// Makes the driver's allocations fail, on any thread, and counts the blocks that it holds. `new`,
// the malloc family, mmap and starting a thread all count. Nobody else's ever fail.
#pragma once

#include <cstdint>

namespace wavekiln::test {

struct Failures {
  std::uint64_t first = UINT64_MAX;  ///< Counted from 0.
  bool for_good = false;             ///< All later ones fail too.
  /// Otherwise the compiler's library is refused only the memory that it asks for in advance.
  bool inside_llvm = false;
};

void start_failing(const Failures& failures);
/// Gives how many allocations were asked for since the start.
std::uint64_t stop_failing();

std::size_t live_blocks();

}  // namespace wavekiln::test
