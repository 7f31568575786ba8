// Runs a grid of workgroups of machine code on the thread pool.
#pragma once

#include <span>

#include "native/code.h"
#include "support/host_memory.h"

namespace wavekiln::native {

/// It keeps its threads' scratch memory from run to run, so that one allocates nothing. One thread
/// uses it at a time.
class Runner {
 public:
  /// `arguments` has a word for each parameter. Workgroups are numbered from `first` on.
  void run(const Code& code, std::span<const std::uint64_t> arguments, const ir::Size3& groups,
           const ir::Size3& first = {});

 private:
  std::vector<HostMemory> scratch_;
};

}  // namespace wavekiln::native
