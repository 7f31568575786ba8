// Changes textures by drawing. WebGL lets no draw read the texture that it writes, so each draws
// into a spare, which then takes the texture's place or is copied back.
#pragma once

#include <deque>
#include <memory>
#include <span>
#include <string_view>

#include "backends/webgl2/texture.h"

namespace wavekiln::webgl2 {

/// A fragment shader with the uniforms of `emit::FragmentSource`. It gives the new contents of
/// whatever texel of the target it is run for.
class Shader {
 public:
  Shader(gl::Context& context, std::string_view source, std::size_t buffers,
         std::string_view kernel);

  [[nodiscard]] GLuint name() const { return program_.name(); }
  [[nodiscard]] GLint scalars() const { return scalars_; }

 private:
  gl::Handle program_;
  GLint scalars_ = -1;
};

struct Draw {
  const Shader* shader = nullptr;
  Texture* target = nullptr;
  std::uint64_t first_byte = 0;  ///< The shader changes nothing outside these.
  std::uint64_t last_byte = 0;
  std::vector<GLuint> buffers;
  std::vector<GLuint> words;  ///< Without the shader's own.
};

class Painter {
 public:
  explicit Painter(gl::Context& context);

  /// Each draw reads the contents from before all of them. Their targets differ.
  void draw(std::span<const Draw> draws);
  /// Gives back the spares. False if there were none.
  bool trim();

  /// For the context's work: makes `texture` what is drawn to, cleared and read.
  void attach(GLuint texture) const;

 private:
  std::unique_ptr<Texture> take_spare(Shape shape);
  void keep_spare(std::unique_ptr<Texture> spare);
  void shade(const Draw& draw, const Texture& spare, std::uint32_t first_row, std::uint32_t rows);

  gl::Context& context_;
  gl::Handle framebuffer_;
  gl::Handle vertex_array_;
  std::deque<std::unique_ptr<Texture>> spares_;  ///< The newest first.
};

}  // namespace wavekiln::webgl2
