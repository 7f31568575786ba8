// Owns one of a context's named objects.
#pragma once

#include <utility>

#include "gl/context.h"

namespace wavekiln::gl {

enum class Object : std::uint8_t {
  buffer,
  texture,
  framebuffer,
  vertex_array,
  query,
  program,
  vertex_shader,
  fragment_shader,
  compute_shader,
};

/// Only the context's work may make one. Any thread may destroy it: the object is deleted after
/// the work that has been posted, which may therefore hold its name.
class Handle {
 public:
  Handle() = default;
  Handle(Context& context, Object kind);
  Handle(Handle&& other) noexcept { swap(other); }
  Handle& operator=(Handle&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Handle();

  /// 0 for none.
  [[nodiscard]] GLuint name() const { return name_; }

 private:
  void swap(Handle& other) noexcept {
    std::swap(context_, other.context_);
    std::swap(kind_, other.kind_);
    std::swap(name_, other.name_);
  }

  Context* context_ = nullptr;
  Object kind_ = Object::buffer;
  GLuint name_ = 0;
};

}  // namespace wavekiln::gl
