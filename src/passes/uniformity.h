// Which instructions the whole workgroup is certain to reach together. It proves no more than the
// uniformity analysis of WGSL (section 15.2) does of the code that the printer writes.
#pragma once

#include <set>

#include "passes/divergence.h"

namespace wavekiln::passes {

/// Picks the meetings: the instructions that every thread of the workgroup has to run together.
using MeetingRule = std::function<bool(const ir::Inst&)>;

class Uniformity {
 public:
  Uniformity(const ir::Module& module, MeetingRule is_meeting);

  /// Values that were made later count as varying.
  [[nodiscard]] bool is_uniform(ir::ValueId value) const;
  [[nodiscard]] const ConstructFlow& flow(const ir::Inst& construct) const;
  /// Whether it is a meeting or holds one.
  [[nodiscard]] bool meets(const ir::Inst& inst) const;
  /// Whether threads that enter it together may miss each other at a meeting inside.
  [[nodiscard]] bool misses_meeting(const ir::Inst& inst) const;
  /// The same for the kernel.
  [[nodiscard]] bool misses_meeting() const { return kernel_misses_; }

  /// The loads that count as uniform because they follow a workgroup barrier, and read a shared
  /// variable of one u32 that meets no atomic.
  [[nodiscard]] const std::set<ir::ValueId>& uniform_loads() const { return uniform_loads_; }

 private:
  bool survey(const ir::Region& region, bool parted);

  MeetingRule is_meeting_;
  std::size_t value_count_;
  std::set<ir::ValueId> uniform_loads_;
  Divergence divergence_;
  std::set<ir::Label> meeting_;
  std::set<ir::Label> missing_;
  bool kernel_misses_ = false;
};

}  // namespace wavekiln::passes
