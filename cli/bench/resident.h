// A problem on a device, ready to be computed again and again.
#pragma once

#include <wavekiln/device.h>

#include "cli/bench/cases.h"

namespace wavekiln::cli {

class ResidentProblem {
 public:
  /// Uploads each set of inputs, and makes the one output that all calls write.
  ResidentProblem(const Problem& problem, const Device& device);

  /// Queues the operation on one set of inputs.
  Tensor call(std::size_t set = 0) { return operation_.apply(sets_[set]); }
  /// Queues a lap of calls.
  void lap() {
    for (unsigned i = 0; i < calls_; ++i) call(i % sets_.size());
  }

 private:
  const Operation& operation_;
  unsigned calls_;
  std::vector<Call> sets_;
};

}  // namespace wavekiln::cli
