// Joins a thread's accesses to neighbouring scalars, so that each lane moves them in one piece.
#pragma once

#include "ir/module.h"

namespace wavekiln::simd {

/// Takes thread-level code. The vectors that it loads and stores afterwards may have any length and
/// alignment, so only the vectoriser can take them.
void merge_accesses(ir::Module& module);

}  // namespace wavekiln::simd
