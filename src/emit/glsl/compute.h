// Compute shaders in GLSL 4.30 and GLSL ES 3.10.
#pragma once

#include "emit/glsl/scalars.h"
#include "passes/shading/lower_for_shading.h"

namespace wavekiln::emit {

/// The defaults are the least that OpenGL 4.3 has.
struct GlslTarget {
  GlslVersion version;
  /// The size of the driver's own subgroups, which are full and of at most 32. 0 emulates them.
  std::uint32_t subgroup_size = 0;
  std::uint32_t max_storage_blocks = 8;
  std::uint32_t max_shared_bytes = 32768;
  /// Whether vectors in shared memory gain anything. Storing a part of one takes more code.
  bool wide_shared = true;
};

/// The array of `uvec4` that holds a shader's scalars.
inline constexpr const char* glsl_scalars_name = "scalars";

struct GlslSource {
  std::string text;
  /// For each binding point of storage buffers, the parameter that goes there.
  std::vector<std::size_t> buffers;
  /// For each word of the scalars, where it comes from.
  std::vector<passes::ParamSource> words;
};

/// Takes a thread-level kernel. With `aliased`, memory that it writes may also be another of its
/// buffers. Throws `unsupported` for what the target cannot do.
GlslSource print_glsl(ir::Module module, const GlslTarget& target, bool aliased = false);

}  // namespace wavekiln::emit
