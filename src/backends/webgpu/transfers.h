// Copies of any bytes. WebGPU's own take only whole words, and two different buffers.
#pragma once

#include "backends/webgpu/stream.h"

namespace wavekiln::webgpu {

/// Spans may start and end at any byte of a buffer whose size is a multiple of 4.
class Transfers {
 public:
  Transfers(Gpu& gpu, Stream& stream, const Limits& limits)
      : gpu_(gpu),
        stream_(stream),
        binding_alignment_(limits.min_storage_buffer_offset_alignment) {}

  void copy(const Span& to, const Span& from);
  void write(const Span& to, const std::byte* from);
  void read(const Span& from, std::byte* to);

 private:
  void copy_by_kernel(const Span& to, const Span& from);
  void write_within_word(const Span& to, const std::byte* from);

  Gpu& gpu_;
  Stream& stream_;
  std::uint64_t binding_alignment_;
  // Both are made when first needed.
  std::shared_ptr<Pipeline> kernel_;
  Span word_;
};

}  // namespace wavekiln::webgpu
