// Pointers that are selected, stored, returned or carried by a phi, and so have to be numbers.
//
// A buffer device address is one u64. A variable pointer is three u32: its target, counted from 1,
// with 0 for null; the element of an array of descriptors; and an offset. An access through one
// branches over the targets that its type has.
#pragma once

#include <set>

#include "spirv/reader/pointer.h"

namespace wavekiln::spirv::reader {

/// A buffer, or an IR variable of shared memory, that pointers to a type lead into.
struct Target {
  Id pointee = 0;
  Id variable = 0;
  /// The first leaf; or in a shared block an offset that lies in the segment.
  std::uint64_t part = 0;
};

/// A loop may follow a pointer before the code that gives it another target. The module is then
/// read again, with all the targets found so far.
struct Targets {
  std::vector<Target> all;
  std::set<Id> followed;  ///< The pointees that this reading has made branches for.
  bool came_late = false;
  std::uint64_t readings = 1;
};

// `type` is that of the pointer.
ir::Values pointer_to_scalars(Reader& reader, const Type& type, const Pointer& pointer);
Pointer pointer_from_scalars(Reader& reader, const Type& type, const ir::Values& scalars);

}  // namespace wavekiln::spirv::reader
