// Gathers commands into command buffers, and follows those to their end.
//
// Metal itself orders commands that touch the same buffer, and keeps what they name alive.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>

#include "backends/metal/gpu.h"
#include "hal/queue.h"

namespace wavekiln::metal {

struct Binding {
  Buffer* buffer = nullptr;
  std::uint64_t offset = 0;
};

/// Any thread may call it at any time. Once the device is lost, commands and waits throw that.
class Stream final : public hal::Resource {
 public:
  explicit Stream(const Gpu& gpu);
  ~Stream() override;

  /// `scalars`, if there are any, are bound after the buffers.
  void dispatch(const std::shared_ptr<const Pipeline>& pipeline, std::span<const Binding> buffers,
                std::span<const std::byte> scalars, const ir::Size3& groups,
                const ir::Size3& group_size);
  /// Offsets and sizes are multiples of 4.
  void clear(Buffer& buffer, std::uint64_t bytes);
  void blit(Binding to, Binding from, std::uint64_t bytes);
  /// For a library that makes encoders of its own.
  void encode(std::span<const Binding> used, const std::function<void(Id commands)>& work);

  std::shared_ptr<hal::Event> mark(hal::Timing timing);
  void synchronize();
  /// Whether the host may touch it, since no command is left that does.
  bool is_idle(const Buffer& buffer);
  [[nodiscard]] bool is_lost() const { return lost_; }

 private:
  class Event;
  enum class Encoder : std::uint8_t { none, compute, blit };

  struct Batch {
    Object commands;
    std::uint64_t number = 0;
    std::vector<std::shared_ptr<const Pipeline>> pipelines;
    double end_time = 0;  ///< In seconds, of this batch and all before it.
  };

  /// Runs `work` with the open batch and an encoder of that kind, as one more command.
  template <class Work>
  void add(Encoder kind, std::span<const Binding> used, const Work& work);
  void wait_until(std::uint64_t number);
  bool has_reached(std::uint64_t number);

  // These are called with the lock held, and within a pool.
  void switch_to(Encoder kind);
  void commit();
  void retire();
  void note_failure(const Batch& batch);

  const Gpu& gpu_;
  const Api& api_;
  Object queue_;
  std::unique_ptr<Buffer> tick_;

  std::mutex mutex_;
  std::shared_ptr<Batch> open_;
  std::size_t open_commands_ = 0;
  Object encoder_;
  Encoder kind_ = Encoder::none;
  const Pipeline* bound_ = nullptr;
  std::deque<std::shared_ptr<Batch>> in_flight_;
  std::uint64_t begun_ = 0;
  std::uint64_t finished_ = 0;
  double end_time_ = 0;
  std::optional<Error> failure_;  ///< The first that no wait has thrown yet, or the loss.
  std::atomic<bool> lost_ = false;
};

}  // namespace wavekiln::metal
