// Bytes that change, on top of PJRT's buffers, which are typed and never change. An allocation
// holds its latest buffer. It is made only when a kernel wants it, in the unit that this kernel
// uses, so that an upload needs no program to convert it.
#pragma once

#include "backends/tpu/stream.h"
#include "support/host_memory.h"

namespace wavekiln::tpu {

/// With neither copy, it holds zeros; with both, they agree.
struct Allocation final : hal::Allocation {
  explicit Allocation(std::uint64_t size) : bytes(size) {}

  const std::uint64_t bytes;
  HostMemory host;
  Buffer device;
  std::uint32_t unit = 0;  ///< Of `device`.
  bool pinned = false;     ///< It has only `host`, which the user sees.
};

inline Allocation& own(hal::Allocation& allocation) { return static_cast<Allocation&>(allocation); }

class Memory {
 public:
  explicit Memory(Stream& stream) : stream_(stream) {}

  /// The contents in units of this many bytes.
  pjrt::Buffer* on_device(Allocation& memory, std::uint32_t unit);
  std::byte* on_host(Allocation& memory);
  /// After a program has taken over its buffer.
  static void replace(Allocation& memory, Buffer contents);

  void clear(Allocation& memory, std::uint64_t bytes);
  void copy(hal::Place to, hal::Place from, std::uint64_t bytes);
  void write(hal::Place to, std::span<const std::byte> from);
  void read(hal::Place from, std::span<std::byte> to);

 private:
  void copy_on_device(hal::Place to, hal::Place from, std::uint64_t bytes);
  Buffer run(const std::string& source, std::vector<pjrt::Buffer*> inputs);

  Stream& stream_;
  ProgramCache<std::string> programs_;
};

}  // namespace wavekiln::tpu
