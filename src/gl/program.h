// Has the driver compile and link shaders, and keeps its binaries in the disk cache.
#pragma once

#include <span>

#include "gl/handle.h"

namespace wavekiln::gl {

struct Shader {
  Object stage = Object::compute_shader;
  std::string_view source;
};

/// Any thread may call it. If the driver refuses the source, throws `compile_failed` with the
/// kernel's name and the driver's words.
Handle link_program(Context& context, std::span<const Shader> shaders, std::string_view kernel);

}  // namespace wavekiln::gl
