// Makes the whole workgroup take one path, on which the threads that would have gone another idle.
#pragma once

#include "passes/uniformity.h"

namespace wavekiln::passes {

/// Afterwards `Uniformity` finds no meeting that may be missed; a kernel that had none stays as it
/// is. Meetings are barriers or subgroup operations, and an idle thread gives the latter a value
/// that changes nothing. The only memory that it adds is that of `Votes`.
void predicate_control(ir::Module& module, const MeetingRule& is_meeting);

}  // namespace wavekiln::passes
