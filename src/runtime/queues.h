// A device's queues, and the order between them. Commands are counted on each queue, and memory
// remembers which of them used it. A command that conflicts with one on another queue is made to
// wait for the earliest event known to lie after that one.
#pragma once

#include <deque>
#include <optional>
#include <vector>

#include "hal/device.h"

namespace wavekiln::runtime {

using QueueId = std::uint32_t;
inline constexpr QueueId main_queue = 0;

/// How a command uses some bytes.
struct Reach {
  std::uint64_t begin = 0;
  std::uint64_t end = UINT64_MAX;
  bool writes = true;
  auto operator<=>(const Reach&) const = default;
};

struct Use {
  Reach reach;
  QueueId queue = main_queue;
  std::uint64_t command = 0;
};
/// Of one allocation; there are never many.
using Uses = std::vector<Use>;

/// An event after the first `commands` of a queue.
struct Mark {
  QueueId queue = main_queue;
  std::uint64_t commands = 0;
  std::shared_ptr<hal::Event> event;
};

/// For a destructor: a failure ends the wait, and is only logged.
void wait_quietly(std::span<const Mark> marks) noexcept;

class Queues {
 public:
  explicit Queues(hal::Device& device);

  hal::Queue& operator[](QueueId queue) const { return *slots_[queue].queue; }
  /// Closed ones count.
  [[nodiscard]] std::size_t size() const { return slots_.size(); }

  /// A queue that starts after the main one's work; or the main one, if the device gains nothing.
  QueueId open();
  /// A queue over other code's stream. Its uses are noted for good, so that neither the next one
  /// nor its closing ties the stream to the main queue.
  QueueId borrow(void* stream);
  /// The main queue then waits for its work, unless it is borrowed.
  void close(QueueId queue) noexcept;
  /// While there are not, uses need not be noted.
  [[nodiscard]] bool are_several() const { return open_ != 0; }

  [[nodiscard]] bool is_borrowed(QueueId queue) const { return slots_[queue].loan.has_value(); }
  /// Whether its commands now go into a graph of other code's, and so do not run.
  [[nodiscard]] bool is_captured(QueueId queue) const;
  [[nodiscard]] void* stream_of(QueueId queue) const;
  /// Makes a borrowed stream itself wait for all that its queue follows, and makes what other code
  /// has put on it part of the last command. Both always hold for a stream of our own.
  void meet_foreign_work(QueueId queue);

  /// Each command is counted, then has its uses noted, and is then queued.
  void count_command(QueueId queue) { ++slots_[queue].commands; }
  void note_use(QueueId queue, Uses& uses, const Reach& reach);
  /// Both, for a command of the main queue that takes a whole allocation, as making it does.
  void use_on_main(Uses& uses);

  Mark mark(QueueId queue, hal::Timing timing = hal::Timing::untimed);
  void follow(QueueId queue, const Mark& mark);
  void follow_all(QueueId queue);

  /// What the host must wait for before it touches these bytes.
  std::vector<Mark> marks_after(const Uses& uses, const Reach& reach);
  /// Makes the host wait. It leaves a borrowed stream alone.
  void wait_for_own_work(QueueId queue);
  /// The present end of a queue. It has an event only if waiting for the queue would not reach it:
  /// a borrowed handle may by now name another stream than the one that has the work.
  Mark end_of(QueueId queue);
  void note_done(const Mark& mark);
  /// As far as the host knows.
  [[nodiscard]] bool are_done(const Uses& uses) const;

  // A failure here would be that of the next call too, so these keep it to themselves.
  /// Makes it safe to destroy the allocation.
  void before_freeing(Uses& uses) noexcept;
  /// The same for any program or recording.
  void before_unloading() noexcept;
  /// Whether the work before a mark has ended, if only by failing.
  bool poll(const Mark& mark) noexcept;
  /// For when one queue cannot be made to wait for another.
  void wait_on_host() noexcept;

 private:
  struct Loan {
    void* stream = nullptr;
    std::uint32_t handles = 0;
  };

  struct Slot {
    hal::Queue* queue = nullptr;
    std::unique_ptr<hal::Queue> owned;
    bool is_open = false;
    std::uint64_t commands = 0;
    std::uint64_t done = 0;               ///< As far as the host knows.
    std::vector<std::uint64_t> followed;  ///< How many commands of each other queue it waits for.
    std::deque<Mark> marks;               ///< The latest ones.
    std::optional<Loan> loan;
  };

  [[nodiscard]] bool follows(QueueId queue, QueueId other, std::uint64_t commands) const;
  void follow(QueueId queue, QueueId other, std::uint64_t commands);
  Mark mark_after(QueueId queue, std::uint64_t commands);
  QueueId slot_to_lend();

  hal::Device& device_;
  std::deque<Slot> slots_;
  std::uint32_t open_ = 0;
};

}  // namespace wavekiln::runtime
