// The scalar part of GLSL, which compute shaders and WebGL's fragment shaders share. It prints what
// `passes::lower_for_shading` leaves.
#pragma once

#include "emit/dialect.h"

namespace wavekiln::emit {

struct GlslVersion {
  unsigned number = 430;  ///< 430 and up, or with `es` 300 and up.
  bool es = false;
  /// The language has `precise` and `fma`. Before 3.2, OpenGL ES gets them from GL_EXT_gpu_shader5.
  bool precise = true;
};

/// "uint". A u64 is a `uvec2`, low word first.
std::string_view glsl_type(DType type);
/// From the bits of a u32 to a 32-bit type, and back.
std::string glsl_from_word(DType type, const std::string& word);
std::string glsl_to_word(DType type, const std::string& value);

class GlslScalars : public Dialect {
 public:
  GlslScalars(const ir::Module& printed, const GlslVersion& version);

  std::string declaration(DType type, const std::string& name, bool constant) override;
  std::string literal(DType type, ir::Bits bits) override;
  std::string arithmetic(ir::Op op, DType operand, DType result,
                         const Expressions& operands) override;

  /// `#version`, the extensions that were asked for, and the precisions.
  [[nodiscard]] std::string preamble() const;

 protected:
  [[nodiscard]] const GlslVersion& version() const { return version_; }
  void require_extension(std::string_view name);

 private:
  GlslVersion version_;
  Expressions extensions_;
};

}  // namespace wavekiln::emit
