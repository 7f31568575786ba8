// Subgroups for targets that have none, or none whose size and lanes can be relied on.
#pragma once

#include "ir/module.h"

namespace wavekiln::passes {

inline constexpr std::uint32_t emulated_subgroup_size = 32;

/// The most shared memory that `emulate_subgroups` and `make_barriers_uniform` together add to a
/// kernel of this many threads.
std::uint32_t emulation_shared_bytes(std::uint32_t threads,
                                     std::uint32_t size = emulated_subgroup_size);

/// Throws `unsupported` for a kernel that was made for subgroups of another size.
void require_subgroup_size(const ir::Module& module, std::uint32_t size);

/// Afterwards the kernel has no subgroup operation or subgroup barrier, and relies on no subgroup
/// size: lanes meet in shared memory, at workgroup barriers that every thread reaches. Fences stay.
/// `size` is a power of two from 2 to 64; a kernel that was made for another is refused.
///
/// It takes values of any type and leaves arithmetic on them, so run it before the passes that
/// lower types. What it adds to memory is u32, with 32-bit atomics.
void emulate_subgroups(ir::Module& module, std::uint32_t size = emulated_subgroup_size);

}  // namespace wavekiln::passes
