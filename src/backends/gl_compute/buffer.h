// An allocation is a buffer object of its own.
#pragma once

#include "gl/handle.h"
#include "hal/resources.h"
#include "support/host_memory.h"

namespace wavekiln::gl_compute {

enum class Storage : std::uint8_t {
  device,    ///< Never mapped, or a driver might move it to the host for good.
  pinned,    ///< Mapped for all its life; without buffer storage, plain memory and no buffer.
  readback,  ///< Mapped to be read, after a copy.
};

class Buffer final : public hal::Allocation {
 public:
  /// Throws `out_of_memory`.
  Buffer(gl::Context& context, std::uint64_t bytes, Storage storage);

  /// 0 for plain memory.
  [[nodiscard]] GLuint name() const { return handle_.name(); }
  [[nodiscard]] std::uint64_t size() const { return size_; }
  /// Null unless it is pinned.
  [[nodiscard]] std::byte* on_host() const { return on_host_; }

 private:
  gl::Handle handle_;
  HostMemory plain_;
  std::uint64_t size_;
  std::byte* on_host_ = nullptr;
};

}  // namespace wavekiln::gl_compute
