// An open MTLDevice, and the buffers and pipelines that it makes.
#pragma once

#include <memory>

#include "backends/metal/hardware.h"
#include "hal/resources.h"

namespace wavekiln::metal {

struct Buffer final : hal::Allocation {
  Object object;
  std::uint64_t bytes = 0;
  std::byte* host = nullptr;   ///< Null for private storage.
  std::uint64_t last_use = 0;  ///< The number of the last batch that names it.
};

inline Buffer& buffer_of(hal::Allocation& allocation) { return static_cast<Buffer&>(allocation); }

struct Pipeline {
  Object state;
  std::string name;  ///< The kernel's.
};

/// Any thread may call it at any time.
struct Gpu {
  /// Throws `out_of_memory`.
  [[nodiscard]] std::unique_ptr<Buffer> allocate(std::uint64_t bytes, Storage storage) const;
  /// Throws `compile_failed` in the compiler's words, or `limit_exceeded`.
  [[nodiscard]] std::shared_ptr<const Pipeline> compile(const std::string& name,
                                                        const emit::MslSource& source) const;

  std::unique_ptr<const Api> api;
  Object device;
  Hardware hardware;
  DeviceInfo info;
};

}  // namespace wavekiln::metal
