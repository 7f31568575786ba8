// Immutable storage says what a buffer is for; the older call can only hint at it.
#include "backends/gl_compute/buffer.h"

namespace wavekiln::gl_compute {
namespace {

// GL_ARB_buffer_storage and GL_EXT_buffer_storage
constexpr GLbitfield persistent = 0x40;
constexpr GLbitfield coherent = 0x80;
constexpr GLbitfield dynamic_storage = 0x100;
constexpr GLbitfield client_storage = 0x200;

constexpr GLbitfield pinned_access = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | persistent | coherent;

GLbitfield flags_for(Storage storage) {
  if (storage == Storage::readback) return GL_MAP_READ_BIT | client_storage;
  return dynamic_storage | (storage == Storage::pinned ? pinned_access | client_storage : 0);
}

}  // namespace

Buffer::Buffer(gl::Context& context, std::uint64_t bytes, Storage storage) : size_(bytes) {
  const gl::Functions& gl = context.functions();
  if (storage == Storage::pinned && gl.BufferStorage == nullptr) {
    plain_ = HostMemory(bytes);
    on_host_ = plain_.data();
    return;
  }
  context.run([&] {
    const auto size = static_cast<GLsizeiptr>(bytes);
    handle_ = gl::Handle(context, gl::Object::buffer);
    gl.BindBuffer(GL_COPY_WRITE_BUFFER, name());
    if (gl.BufferStorage != nullptr) {
      gl.BufferStorage(GL_COPY_WRITE_BUFFER, size, nullptr, flags_for(storage));
    } else {
      gl.BufferData(GL_COPY_WRITE_BUFFER, size, nullptr,
                    storage == Storage::device ? GL_DYNAMIC_COPY : GL_STREAM_READ);
    }
    if (storage != Storage::pinned) return;
    context.check();
    on_host_ =
        static_cast<std::byte*>(gl.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, size, pinned_access));
  });
}

}  // namespace wavekiln::gl_compute
