// A kernel, and the shaders that its launches have needed so far.
#pragma once

#include <map>
#include <optional>

#include "backends/webgl2/painter.h"
#include "emit/glsl/fragment.h"
#include "passes/offset_buffers.h"
#include "passes/ownership/plan.h"

namespace wavekiln::webgl2 {

class Program final : public hal::Program {
 public:
  /// Takes a thread-level kernel.
  Program(gl::Context& context, ir::Module module);

  /// One for each memory that the launch writes. Throws `unsupported` for scattered writes.
  std::vector<Draw> draws(const ir::Size3& groups, std::span<const hal::Argument> arguments);

 private:
  struct Variant {
    emit::FragmentSource source;
    Shader shader;
  };

  void plan(const ir::Size3& groups, std::span<const hal::Argument> arguments);
  const Variant& variant(const passes::ownership::Method& method);

  gl::Context& context_;
  std::vector<passes::ArrayParam> arrays_;
  ir::Module module_;  ///< With a parameter for the offset of each of those.
  passes::ownership::Survey survey_;
  std::map<passes::ownership::Method, Variant> variants_;

  // The last plan, which the next launch is likely to share.
  std::optional<passes::ownership::Launch> launch_;
  std::vector<std::pair<passes::ownership::Output, const Variant*>> outputs_;
};

}  // namespace wavekiln::webgl2
