// Device memory: a texture with 16 bytes in each texel, filled row by row.
#pragma once

#include <vector>

#include "gl/handle.h"
#include "hal/resources.h"

namespace wavekiln::webgl2 {

inline constexpr std::uint32_t texel_bytes = 16;

struct Rectangle {
  GLint x = 0;
  GLint y = 0;
  GLsizei width = 0;
  GLsizei height = 0;
};

/// Near to a square, since fragments are shaded and texels cached in small squares.
struct Shape {
  std::uint32_t width_log2 = 0;
  std::uint32_t height = 1;

  static Shape holding(std::uint64_t bytes);

  [[nodiscard]] GLsizei width() const { return GLsizei{1} << width_log2; }
  [[nodiscard]] std::uint64_t bytes() const {
    return std::uint64_t{height} * texel_bytes << width_log2;
  }
  /// At most three that hold these texels, in order.
  [[nodiscard]] std::vector<Rectangle> rectangles(std::uint64_t first, std::uint64_t count) const;
  bool operator==(const Shape&) const = default;
};

class Texture final : public hal::Allocation {
 public:
  /// Throws `out_of_memory`.
  Texture(gl::Context& context, Shape shape);

  [[nodiscard]] const Shape& shape() const { return shape_; }
  /// It changes with `swap`, so work that is posted must hold the name itself.
  [[nodiscard]] GLuint name() const { return handle_.name(); }
  /// Exchanges the contents with a texture of the same shape.
  void swap(Texture& other) noexcept { std::swap(handle_, other.handle_); }

 private:
  Shape shape_;
  gl::Handle handle_;
};

}  // namespace wavekiln::webgl2
