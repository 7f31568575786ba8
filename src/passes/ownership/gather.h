// Turns a kernel inside out: rather than threads that write elements, blocks of an output that run
// the threads which write into them.
#pragma once

#include "passes/ownership/plan.h"

namespace wavekiln::passes::ownership {

inline constexpr std::uint32_t block_bytes = 16;

/// Gives a kernel whose thread `global_id().x` computes that block of the output, and writes
/// nothing else. Its parameters are the old ones, which must keep their contents while it runs,
/// then two arrays of u32 with the output's old and new contents, then a u32 for each of
/// `Output::numbers`. It leaves work for `simplify`.
ir::Module gather_writes(const Survey& survey, const Method& method);

}  // namespace wavekiln::passes::ownership
