// Lets the threads of a workgroup agree on a branch, in a way that `Uniformity` recognises.
#pragma once

#include "ir/builder.h"

namespace wavekiln::passes {

/// The votes of one kernel, which share two arrays of one u32.
class Votes {
 public:
  static constexpr std::uint32_t shared_bytes = 8;

  /// Tells every thread whether `flag` holds in any. All of them must come here together.
  ir::ValueId any(ir::Builder& b, ir::ValueId flag);
  /// Has the kernel clear the tally as it starts. Call it before any other shared variable is
  /// added.
  void prepare(ir::Module& module) const;

 private:
  ir::ValueId tally_ = ir::no_value;
  ir::ValueId answer_ = ir::no_value;
};

}  // namespace wavekiln::passes
