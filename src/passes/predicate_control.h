// Makes the whole workgroup take one path, on which the threads that would have gone another idle.
#pragma once

#include "passes/uniformity.h"

namespace wavekiln::passes {

/// The shared memory through which threads agree on whether a loop goes on.
inline constexpr std::uint32_t vote_bytes = 8;

/// Afterwards `Uniformity` finds no meeting that may be missed; a kernel that had none stays as it
/// is. Meetings are barriers or subgroup operations, and an idle thread gives the latter a value
/// that changes nothing. What it adds to memory is arrays of u32.
void predicate_control(ir::Module& module, const MeetingRule& is_meeting);

}  // namespace wavekiln::passes
