// OpenGL keeps commands in order by itself, but for what shaders write: that takes a barrier, named
// after the kind of command that is to see it.
#include "backends/gl_compute/queue.h"

#include <algorithm>
#include <cstring>
#include <optional>

#include "gl/event.h"
#include "support/error.h"

namespace wavekiln::gl_compute {
namespace {

/// Up to here, copying the data aside costs less than waiting for the context.
constexpr std::size_t most_posted_bytes = 64 * 1024;
constexpr std::size_t readback_bytes = 8 * 1024 * 1024;

/// A `hal::Place` as values that outlive its allocation.
struct Spot {
  explicit Spot(hal::Place place) : offset(static_cast<GLintptr>(place.offset)) {
    const auto& whole = static_cast<const Buffer&>(place.allocation);
    buffer = whole.name();
    if (buffer == 0) plain = whole.on_host() + offset;
  }

  [[nodiscard]] Spot after(GLintptr bytes) const {
    Spot later = *this;
    later.offset += bytes;
    if (plain != nullptr) later.plain += bytes;
    return later;
  }

  GLuint buffer = 0;
  GLintptr offset;
  std::byte* plain = nullptr;  ///< Where there is no buffer.
};

}  // namespace

class Queue::Stream {
 public:
  explicit Stream(gl::Context& context) : context_(context), gl_(context.functions()) {}

  void dispatch(const Dispatch& work) {
    see_writes(GL_SHADER_STORAGE_BARRIER_BIT);
    gl_.UseProgram(work.program);
    for (GLuint index = 0; const auto& [buffer, offset, bytes] : work.bindings) {
      gl_.BindBufferRange(GL_SHADER_STORAGE_BUFFER, index++, buffer, offset, bytes);
    }
    if (work.scalars_location >= 0) {
      gl_.Uniform4uiv(work.scalars_location, static_cast<GLsizei>(work.scalars.size() / 4),
                      work.scalars.data());
    }
    gl_.DispatchCompute(work.groups[0], work.groups[1], work.groups[2]);
    unseen_ = GL_SHADER_STORAGE_BARRIER_BIT | GL_BUFFER_UPDATE_BARRIER_BIT;
  }

  void clear(const Spot& memory, GLsizeiptr bytes) {
    if (gl_.ClearBufferSubData != nullptr && memory.plain == nullptr) {
      bind(GL_COPY_WRITE_BUFFER, memory);
      return gl_.ClearBufferSubData(GL_COPY_WRITE_BUFFER, GL_R32UI, 0, bytes, GL_RED_INTEGER,
                                    GL_UNSIGNED_INT, nullptr);
    }
    // OpenGL ES cannot clear a buffer, so each copy doubles the zeros.
    auto done = std::min<GLsizeiptr>(bytes, most_posted_bytes);
    write(memory, std::vector<std::byte>(static_cast<std::size_t>(done)));
    for (; done < bytes; done *= 2) copy(memory.after(done), memory, std::min(done, bytes - done));
  }

  void copy(const Spot& to, const Spot& from, GLsizeiptr bytes) {
    if (from.plain != nullptr) return write(to, {from.plain, static_cast<std::size_t>(bytes)});
    if (to.plain != nullptr) return read(from, {to.plain, static_cast<std::size_t>(bytes)});
    bind(GL_COPY_READ_BUFFER, from);
    bind(GL_COPY_WRITE_BUFFER, to);
    gl_.CopyBufferSubData(GL_COPY_READ_BUFFER, GL_COPY_WRITE_BUFFER, from.offset, to.offset, bytes);
  }

  void write(const Spot& to, std::span<const std::byte> from) {
    if (to.plain != nullptr) {
      std::ranges::copy(from, to.plain);
      return;
    }
    bind(GL_COPY_WRITE_BUFFER, to);
    gl_.BufferSubData(GL_COPY_WRITE_BUFFER, to.offset, std::ssize(from), from.data());
  }

  void read(const Spot& from, std::span<std::byte> to) {
    if (from.plain != nullptr) {
      std::ranges::copy_n(from.plain, std::ssize(to), to.begin());
      return;
    }
    if (!readback_) readback_.emplace(context_, readback_bytes, Storage::readback);
    for (GLsizeiptr done = 0; done < std::ssize(to); done += readback_bytes) {
      const auto bytes = std::min<GLsizeiptr>(std::ssize(to) - done, readback_bytes);
      copy(Spot(*readback_), from.after(done), bytes);
      const void* const mapped =
          gl_.MapBufferRange(GL_COPY_WRITE_BUFFER, 0, bytes, GL_MAP_READ_BIT);
      if (mapped != nullptr) std::memcpy(to.data() + done, mapped, static_cast<std::size_t>(bytes));
      if (mapped == nullptr || gl_.UnmapBuffer(GL_COPY_WRITE_BUFFER) == GL_FALSE) {
        context_.check();
        fail(ErrorCode::device_failure, "{} could not give a buffer's contents to the host",
             context_.driver().renderer);
      }
    }
  }

 private:
  void see_writes(GLbitfield by) {
    if ((unseen_ & by) != 0) gl_.MemoryBarrier(by);
    unseen_ &= ~by;
  }

  void bind(GLenum target, const Spot& spot) {
    see_writes(GL_BUFFER_UPDATE_BARRIER_BIT);
    gl_.BindBuffer(target, spot.buffer);
  }

  gl::Context& context_;
  const gl::Functions& gl_;
  GLbitfield unseen_ = 0;  ///< The barriers that have not been issued since the last dispatch.
  std::optional<Buffer> readback_;
};

Queue::Queue(gl::Context& context)
    : context_(context), stream_(std::make_shared<Stream>(context)) {}

void Queue::clear(hal::Allocation& memory, std::uint64_t bytes) {
  context_.post([stream = stream_, spot = Spot(memory), bytes] {
    stream->clear(spot, static_cast<GLsizeiptr>(bytes));
  });
}

void Queue::copy(hal::Place to, hal::Place from, std::uint64_t bytes) {
  context_.post([stream = stream_, target = Spot(to), source = Spot(from), bytes] {
    stream->copy(target, source, static_cast<GLsizeiptr>(bytes));
  });
}

void Queue::launch(hal::Program& program, const ir::Size3& groups,
                   std::span<const hal::Argument> arguments) {
  static_cast<Program&>(program).launch(groups, arguments, [&](Dispatch dispatch) {
    context_.post([stream = stream_, work = std::move(dispatch)] { stream->dispatch(work); });
  });
}

void Queue::write(hal::Place to, std::span<const std::byte> from) {
  if (from.size() > most_posted_bytes) return context_.run([&] { stream_->write(Spot(to), from); });
  context_.post([stream = stream_, target = Spot(to),
                 kept = std::vector(from.begin(), from.end())] { stream->write(target, kept); });
}

void Queue::read(hal::Place from, std::span<std::byte> to) {
  context_.run([&] { stream_->read(Spot(from), to); });
}

void Queue::replay(hal::Recording& /*recording*/) { internal_error("OpenGL records nothing"); }

std::shared_ptr<hal::Event> Queue::mark(hal::Timing timing) { return gl::mark(context_, timing); }

void Queue::synchronize() {
  context_.run([&] { context_.functions().Finish(); });
}

}  // namespace wavekiln::gl_compute
