// A kernel's shaders, and the dispatches that a launch of it comes to.
#pragma once

#include <map>

#include "backends/gl_compute/limits.h"
#include "gl/handle.h"
#include "hal/resources.h"

namespace wavekiln::gl_compute {

/// All that one glDispatchCompute needs, as values that outlive the launch.
struct Dispatch {
  struct Binding {
    GLuint buffer = 0;
    GLintptr offset = 0;
    GLsizeiptr bytes = 0;
  };

  GLuint program = 0;
  ir::Size3 groups{};
  std::vector<Binding> bindings;
  GLint scalars_location = -1;
  std::vector<GLuint> scalars;  ///< A multiple of four.
};

/// The usual shader takes buffers that lie apart and start where a binding may, in one dispatch.
/// The others are made when first needed.
class Program final : public hal::Program {
 public:
  Program(gl::Context& context, const Limits& limits, const DeviceInfo& device, ir::Module module);

  void launch(const ir::Size3& groups, std::span<const hal::Argument> arguments,
              const std::function<void(Dispatch)>& issue);

 private:
  struct Variant {
    bool aliased = false;
    bool skips = false;     ///< See `passes::offset_buffers`.
    bool in_parts = false;  ///< See `passes::offset_groups`.
    auto operator<=>(const Variant&) const = default;
  };

  struct Shader {
    gl::Handle program;
    GLint scalars_location = -1;
    std::vector<std::size_t> buffers;
    std::vector<passes::ParamSource> words;

    [[nodiscard]] Dispatch dispatch(const ir::Size3& groups,
                                    std::span<const hal::Argument> arguments) const;
  };

  const Shader& shader(const Variant& variant);

  gl::Context& context_;
  const Limits& limits_;
  ir::Module module_;  ///< At the thread level.
  std::map<Variant, Shader> shaders_;
};

}  // namespace wavekiln::gl_compute
