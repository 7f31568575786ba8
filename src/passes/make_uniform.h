// For WGSL, which takes a barrier or a subgroup operation only where a static analysis shows that
// the whole workgroup arrives together.
#pragma once

#include <set>

#include "ir/module.h"

namespace wavekiln::passes {

/// Afterwards every barrier, fence and subgroup operation stands in uniform control flow by WGSL's
/// rules, and no jump is far (see `lower_far_exits`). Run it last.
///
/// It counts as uniform the scalar parameters, `group_id`, `group_count`, and what is loaded at a
/// uniform index from a `read_only` parameter, so the target must declare those that way.
///
/// Gives the results of the loads that must be printed as `workgroupUniformLoad`. Each reads a u32
/// from shared memory that meets no atomic.
std::set<ir::ValueId> make_barriers_uniform(ir::Module& module);

}  // namespace wavekiln::passes
