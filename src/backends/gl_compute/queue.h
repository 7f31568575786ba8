// The one stream of commands that a context has.
#pragma once

#include "backends/gl_compute/buffer.h"
#include "backends/gl_compute/program.h"
#include "hal/queue.h"

namespace wavekiln::gl_compute {

class Queue final : public hal::Queue {
 public:
  explicit Queue(gl::Context& context);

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
  class Stream;

  gl::Context& context_;
  std::shared_ptr<Stream> stream_;  ///< Only the context's work touches it, which may outlive us.
};

}  // namespace wavekiln::gl_compute
