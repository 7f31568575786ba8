// Two passes that keep LLVM's instruction selection from searches that take long and find nothing.
#pragma once

#include <llvm/Pass.h>

#include <memory>

namespace wavekiln::jit {

/// Instruction selection takes a vector constant apart again at every look at each of its users.
/// Where knowing it would bring no better instruction, this pass makes it a value of the first
/// block, which other blocks cannot see into. It ends up in a register or in memory as before.
/// It hides floats, and 32-bit integers if `words_too`: without AVX-512, unsigned comparisons and
/// conversions depend on what is known of those.
std::unique_ptr<llvm::Pass> hide_constants(bool words_too);

/// For each piece that is taken from a vector, instruction selection would search all that the
/// vector was computed from. A fence, which costs no instruction, ends that search.
std::unique_ptr<llvm::Pass> fence_sources();

}  // namespace wavekiln::jit
