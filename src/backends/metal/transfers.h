// Copies of any size and alignment, within the device and to and from the host.
#pragma once

#include "backends/metal/program.h"

namespace wavekiln::metal {

/// The host touches shared storage directly, and private storage by way of staging buffers.
class Transfers {
 public:
  Transfers(const Gpu& gpu, Stream& stream) : gpu_(gpu), stream_(stream) {}

  void copy(Binding to, Binding from, std::uint64_t bytes);
  void write(Binding to, std::span<const std::byte> from);
  void read(Binding from, std::span<std::byte> to);

 private:
  /// Room in a staging buffer that no command uses, for up to a block's bytes.
  Binding stage(std::uint64_t bytes);

  const Gpu& gpu_;
  Stream& stream_;
  std::unique_ptr<Program> copy_bytes_;
  std::deque<std::unique_ptr<Buffer>> blocks_;  ///< The last is being filled.
  std::uint64_t filled_ = 0;
};

}  // namespace wavekiln::metal
