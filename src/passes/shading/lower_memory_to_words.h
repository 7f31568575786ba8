// Makes all memory flat arrays of u32, for languages that cannot view one buffer as several types.
#pragma once

#include "passes/shading/lower_for_shading.h"

namespace wavekiln::passes {

/// Afterwards each buffer parameter and each `variable` points to a packed array of u32: of any
/// number for a buffer, which keeps its space and its bytes. There is no `member`, and each
/// `element` takes such an array and a u32 that counts words. A buffer must be bound from a
/// multiple of 16 bytes, and up to the end of its last word.
///
/// A load or store moves one u32, or a vector of 2 or 4 whose index is a multiple of that count;
/// in thread memory always one. Atomics take u32, so `min` and `max` are unsigned. A store of less
/// than a word is an atomic `and` and an atomic `or`. Throws `unsupported` for 64-bit atomics.
void lower_memory_to_words(ir::Module& module, const ShadingOptions& options);

}  // namespace wavekiln::passes
