// Immutable storage says what a buffer is for; the older call can only hint at it.
#include "backends/gl_compute/buffer.h"

#include "support/math.h"

namespace wavekiln::gl_compute {
namespace {

// GL_ARB_buffer_storage and GL_EXT_buffer_storage
constexpr GLbitfield persistent = 0x40;
constexpr GLbitfield coherent = 0x80;
constexpr GLbitfield dynamic_storage = 0x100;
constexpr GLbitfield client_storage = 0x200;

// GL_ARB_sparse_buffer
constexpr GLbitfield sparse_storage = 0x400;
constexpr GLenum sparse_page_size = 0x82F8;
constexpr std::uint64_t least_sparse_bytes = 4 << 20;

constexpr GLbitfield pinned_access = GL_MAP_READ_BIT | GL_MAP_WRITE_BIT | persistent | coherent;

GLbitfield flags_for(Storage storage) {
  if (storage == Storage::readback) return GL_MAP_READ_BIT | client_storage;
  return dynamic_storage | (storage == Storage::pinned ? pinned_access | client_storage : 0);
}

/// Once a kernel streams through some hundreds of megabytes, NVIDIA's ordinary buffers give it half
/// the memory's speed, and sparse ones with every page committed all of it. Gives none for a buffer
/// that would gain nothing, or if the driver refuses.
gl::Handle committed_sparse_buffer(gl::Context& context, std::uint64_t bytes) {
  const gl::Functions& gl = context.functions();
  if (bytes < least_sparse_bytes || gl.BufferPageCommitment == nullptr ||
      !context.driver().vendor.starts_with("NVIDIA")) {
    return {};
  }
  context.check();  // An earlier command's error must not pass for a refusal.
  const auto page = static_cast<std::uint64_t>(context.integer(sparse_page_size));
  const auto size = static_cast<GLsizeiptr>(round_up(bytes, page));
  gl::Handle buffer(context, gl::Object::buffer);
  gl.BindBuffer(GL_COPY_WRITE_BUFFER, buffer.name());
  gl.BufferStorage(GL_COPY_WRITE_BUFFER, size, nullptr, dynamic_storage | sparse_storage);
  if (gl.GetError() != GL_NO_ERROR) return {};
  gl.BufferPageCommitment(GL_COPY_WRITE_BUFFER, 0, size, GL_TRUE);
  if (gl.GetError() != GL_NO_ERROR) return {};
  return buffer;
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
    if (storage == Storage::device) handle_ = committed_sparse_buffer(context, bytes);
    if (name() != 0) return;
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
