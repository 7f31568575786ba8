// A draw over most of a texture covers all of it, and the two change places: nothing is copied. A
// smaller one covers only the rows that may change.
#include "backends/webgl2/painter.h"

#include <algorithm>
#include <array>
#include <bit>

#include "gl/program.h"
#include "support/format.h"
#include "support/math.h"

namespace wavekiln::webgl2 {
namespace {

/// One triangle that covers the viewport.
constexpr std::string_view vertex_shader = R"(#version 300 es
void main() {
  gl_Position = vec4(gl_VertexID == 1 ? 3.0 : -1.0, gl_VertexID == 2 ? 3.0 : -1.0, 0.0, 1.0);
}
)";

constexpr std::size_t most_spares = 16;
/// The newest spare is kept whatever its size.
constexpr std::uint64_t most_spare_bytes = std::uint64_t{256} << 20;

}  // namespace

Shader::Shader(gl::Context& context, std::string_view source, std::size_t buffers,
               std::string_view kernel)
    : program_(gl::link_program(context,
                                std::array{gl::Shader{gl::Object::vertex_shader, vertex_shader},
                                           gl::Shader{gl::Object::fragment_shader, source}},
                                kernel)) {
  context.run([&] {
    const gl::Functions& gl = context.functions();
    gl.UseProgram(name());
    scalars_ = gl.GetUniformLocation(name(), "scalars");
    for (std::size_t unit = 0; unit < buffers; ++unit) {
      gl.Uniform1i(gl.GetUniformLocation(name(), text("buffer{}", unit).c_str()),
                   static_cast<GLint>(unit));
    }
  });
}

Painter::Painter(gl::Context& context) : context_(context) {
  context.run([&] {
    framebuffer_ = gl::Handle(context, gl::Object::framebuffer);
    vertex_array_ = gl::Handle(context, gl::Object::vertex_array);
    context.functions().BindFramebuffer(GL_FRAMEBUFFER, framebuffer_.name());
    context.functions().BindVertexArray(vertex_array_.name());
  });
}

void Painter::attach(GLuint texture) const {
  context_.functions().FramebufferTexture2D(GL_FRAMEBUFFER, GL_COLOR_ATTACHMENT0, GL_TEXTURE_2D,
                                            texture, 0);
}

bool Painter::trim() { return !std::exchange(spares_, {}).empty(); }

std::unique_ptr<Texture> Painter::take_spare(Shape shape) {
  const auto found =
      std::ranges::find_if(spares_, [&](const auto& spare) { return spare->shape() == shape; });
  if (found == spares_.end()) return std::make_unique<Texture>(context_, shape);
  std::unique_ptr<Texture> spare = std::move(*found);
  spares_.erase(found);
  return spare;
}

void Painter::keep_spare(std::unique_ptr<Texture> spare) {
  spares_.push_front(std::move(spare));
  std::size_t kept = 1;
  for (std::uint64_t bytes = 0; kept < std::min(spares_.size(), most_spares); ++kept) {
    bytes += spares_[kept]->shape().bytes();
    if (bytes > most_spare_bytes) break;
  }
  spares_.resize(kept);
}

void Painter::shade(const Draw& draw, const Texture& spare, std::uint32_t first_row,
                    std::uint32_t rows) {
  const Shape shape = spare.shape();
  std::vector<GLuint> words{first_row << shape.width_log2, shape.width_log2};
  words.insert(words.end(), draw.words.begin(), draw.words.end());
  words.resize(round_up(words.size(), 4));
  context_.post([this, program = draw.shader->name(), scalars = draw.shader->scalars(),
                 buffers = draw.buffers, words = std::move(words), texture = spare.name(),
                 width = shape.width(), rows] {
    const gl::Functions& gl = context_.functions();
    attach(texture);
    gl.Viewport(0, 0, width, static_cast<GLsizei>(rows));
    gl.UseProgram(program);
    gl.Uniform4uiv(scalars, static_cast<GLsizei>(words.size() / 4), words.data());
    for (GLenum unit = 0; unit < buffers.size(); ++unit) {
      gl.ActiveTexture(GL_TEXTURE0 + unit);
      gl.BindTexture(GL_TEXTURE_2D, buffers[unit]);
    }
    gl.DrawArrays(GL_TRIANGLES, 0, 3);
  });
}

void Painter::draw(std::span<const Draw> draws) {
  struct Drawn {
    std::unique_ptr<Texture> spare;
    std::uint32_t first_row = 0;
    std::uint32_t rows = 0;
  };
  std::vector<Drawn> drawn;
  for (const Draw& draw : draws) {
    const Shape whole = draw.target->shape();
    const auto row_of = [&](std::uint64_t byte) {
      return static_cast<std::uint32_t>(byte / texel_bytes >> whole.width_log2);
    };
    const std::uint32_t first_row = row_of(draw.first_byte);
    const std::uint32_t rows = row_of(draw.last_byte) + 1 - first_row;
    drawn.push_back(
        2 * rows > whole.height
            ? Drawn{take_spare(whole), 0, whole.height}
            : Drawn{take_spare({whole.width_log2, std::bit_ceil(rows)}), first_row, rows});
    shade(draw, *drawn.back().spare, drawn.back().first_row, drawn.back().rows);
  }
  for (std::size_t i = 0; i < draws.size(); ++i) {
    Texture& target = *draws[i].target;
    if (drawn[i].rows == target.shape().height) {
      target.swap(*drawn[i].spare);
    } else {
      const Rectangle area{0, static_cast<GLint>(drawn[i].first_row), target.shape().width(),
                           static_cast<GLsizei>(drawn[i].rows)};
      context_.post([this, from = drawn[i].spare->name(), to = target.name(), area] {
        const gl::Functions& gl = context_.functions();
        attach(from);
        gl.BindTexture(GL_TEXTURE_2D, to);
        gl.CopyTexSubImage2D(GL_TEXTURE_2D, 0, area.x, area.y, 0, 0, area.width, area.height);
      });
    }
    keep_spare(std::move(drawn[i].spare));
  }
}

}  // namespace wavekiln::webgl2
