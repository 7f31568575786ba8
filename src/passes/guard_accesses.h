// The bounds-checked mode.
#pragma once

#include "ir/access.h"
#include "ir/evaluate.h"

namespace wavekiln::passes {

/// A parameter that gives the length of an array in a buffer.
struct LengthParam {
  std::size_t buffer = 0;  ///< Among the parameters.
  ir::Bound array;
  bool wide = false;  ///< A u64 rather than a u32.
  /// The loads from it that have indices of 32 bits were left as they are.
  bool leaves_loads = false;

  [[nodiscard]] ir::Bits value(std::uint64_t buffer_bytes) const;
};

struct GuardOptions {
  /// Without reports this is Vulkan's robust buffer access.
  bool reports = true;
  /// Parameters that have no bounds, since they stand for all of memory.
  std::vector<std::size_t> unbounded;
  /// Leaves loads to the vectoriser, which bounds them for less, if they are from a buffer that is
  /// one open array of scalars and have indices of 32 bits. Only without reports.
  bool leaves_loads = false;
};

/// Makes each access that is out of bounds a `fail` instead; a load or atomic then gives zero.
/// Appends the parameters that it gives. It needs 64-bit integers only where an index has 64 bits.
std::vector<LengthParam> guard_accesses(ir::Module& module, const GuardOptions& options = {});

}  // namespace wavekiln::passes
