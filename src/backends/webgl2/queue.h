// The one queue of a context: transfers, launches and events, by what WebGL 2 allows.
#pragma once

#include <optional>

#include "backends/webgl2/painter.h"
#include "hal/queue.h"
#include "support/host_memory.h"

namespace wavekiln::webgl2 {

/// WebGL cannot map memory, so this is the host's own, and copies of it are writes and reads.
struct Pinned final : hal::Allocation {
  explicit Pinned(std::uint64_t bytes) : memory(bytes) {}
  HostMemory memory;
};

class Queue final : public hal::Queue {
 public:
  explicit Queue(gl::Context& context);

  /// Throws `out_of_memory`.
  std::unique_ptr<Texture> allocate(std::uint64_t bytes);

  void clear(hal::Allocation& memory, std::uint64_t bytes) override;
  void copy(hal::Place to, hal::Place from, std::uint64_t bytes) override;
  void launch(hal::Program& program, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override;
  void write(hal::Place to, std::span<const std::byte> from) override;
  void read(hal::Place from, std::span<std::byte> to) override;
  void replay(hal::Recording& recording) override;

  std::shared_ptr<hal::Event> mark(hal::Timing timing) override;
  void wait_for(hal::Event& /*event*/) override {}
  void synchronize() override;

 private:
  // Whole texels, from the texel `first` on.
  void upload(const Texture& to, std::uint64_t first, std::span<const std::byte> from);
  void download(const Texture& from, std::uint64_t first, std::span<std::byte> to);

  gl::Context& context_;
  Painter painter_;
  std::optional<Shader> copier_;
  Texture edge_;    ///< One texel, through which a write changes a part of another.
  Texture beacon_;  ///< One texel, which is read in order to wait.
};

}  // namespace wavekiln::webgl2
