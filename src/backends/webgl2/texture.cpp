// Shapes, and making a texture.
#include "backends/webgl2/texture.h"

#include <algorithm>
#include <bit>

#include "support/math.h"

namespace wavekiln::webgl2 {

Shape Shape::holding(std::uint64_t bytes) {
  const std::uint64_t texels = ceil_div(bytes, texel_bytes);
  const auto width_log2 = static_cast<std::uint32_t>(std::bit_width(texels - 1) + 1) / 2;
  return {width_log2, static_cast<std::uint32_t>(ceil_div(texels, 1U << width_log2))};
}

std::vector<Rectangle> Shape::rectangles(std::uint64_t first, std::uint64_t count) const {
  std::vector<Rectangle> found;
  const auto end = static_cast<GLint>(first + count);
  for (auto at = static_cast<GLint>(first); at < end;) {
    Rectangle part{at % width(), at / width(), std::min(width() - at % width(), end - at), 1};
    if (part.width == width()) part.height = (end - at) / width();
    found.push_back(part);
    at += part.width * part.height;
  }
  return found;
}

Texture::Texture(gl::Context& context, Shape shape) : shape_(shape) {
  context.run([&] {
    const gl::Functions& gl = context.functions();
    handle_ = gl::Handle(context, gl::Object::texture);
    gl.BindTexture(GL_TEXTURE_2D, handle_.name());
    gl.TexStorage2D(GL_TEXTURE_2D, 1, GL_RGBA32UI, shape.width(),
                    static_cast<GLsizei>(shape.height));
    // With any other filter a texture of integers is incomplete, and even a fetch gives zeros.
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MIN_FILTER, GL_NEAREST);
    gl.TexParameteri(GL_TEXTURE_2D, GL_TEXTURE_MAG_FILTER, GL_NEAREST);
  });
}

}  // namespace wavekiln::webgl2
