// Leaves only what MSL can say.
#pragma once

#include "emit/msl/source.h"

namespace wavekiln::emit {

/// Throws `unsupported`, with the line, for what the target cannot do. Afterwards the module has a
/// `subgroup_size` only if it uses SIMD-groups, and its workgroup then has one dimension.
void legalize_for_msl(ir::Module& module, const MslTarget& target);

/// Whether a barrier or an atomic orders accesses to buffers between workgroups.
bool orders_across_groups(const ir::Inst& inst);

/// Whether a barrier orders accesses to that space.
bool orders(const ir::Inst& barrier, ir::Space space);

}  // namespace wavekiln::emit
