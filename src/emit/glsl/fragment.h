// Kernels as fragment shaders of GLSL ES 3.00, which is what WebGL 2 has.
//
// A buffer is an RGBA32UI texture whose width is a power of two, filled row by row.
#pragma once

#include <string>

#include "passes/shading/lower_for_shading.h"

namespace wavekiln::emit {

/// The shader's uniforms are the array of uvec4 `scalars`, and samplers `buffer0`, `buffer1`...
struct FragmentSource {
  /// `scalars` starts with the id of the thread at the origin, and the log2 of the target's width.
  static constexpr std::size_t own_words = 2;

  std::string text;
  /// The words that follow those. For a buffer, it is the log2 of its texture's width.
  std::vector<passes::ParamSource> words;
  std::vector<std::size_t> buffers;  ///< The parameter behind each sampler.
};

/// Takes what `ownership::gather_writes` gives: each fragment is the thread of its texel, and the
/// one store to a buffer is its colour.
FragmentSource print_fragment_shader(ir::Module module);

}  // namespace wavekiln::emit
