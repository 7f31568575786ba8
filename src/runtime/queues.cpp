// A closed queue keeps its slot and its count, so an old use stays true when the slot is reused.
#include "runtime/queues.h"

#include <algorithm>

#include "hal/sharing.h"
#include "support/log.h"

namespace wavekiln::runtime {
namespace {

constexpr std::size_t most_marks = 64;
constexpr std::size_t most_uses = 32;
/// From here on, a stream that is new takes the slot of one that is no longer used.
constexpr std::size_t many_slots = 64;

bool conflict(const Reach& a, const Reach& b) {
  return (a.writes || b.writes) && a.begin < b.end && b.begin < a.end;
}

/// Whether all that must wait for `old` must wait for `next` too, and so for both.
bool supersedes(const Use& next, const Use& old) {
  return next.reach.begin <= old.reach.begin && old.reach.end <= next.reach.end &&
         (next.reach.writes || (!old.reach.writes && next.queue == old.queue));
}

/// Leaves one use for each queue. That can only make later work wait for more than it needs.
void merge(Uses& uses) {
  Uses merged;
  for (const Use& use : uses) {
    const auto same = std::ranges::find(merged, use.queue, &Use::queue);
    if (same == merged.end()) {
      merged.push_back(use);
      continue;
    }
    same->reach = {std::min(same->reach.begin, use.reach.begin),
                   std::max(same->reach.end, use.reach.end),
                   same->reach.writes || use.reach.writes};
    same->command = std::max(same->command, use.command);
  }
  uses = std::move(merged);
}

}  // namespace

void wait_quietly(std::span<const Mark> marks) noexcept {
  for (const Mark& mark : marks) {
    try {
      mark.event->wait();
    } catch (const std::exception& error) {
      log_line(LogLevel::debug, "while letting go of memory: {}", error.what());
    }
  }
}

Queues::Queues(hal::Device& device) : device_(device) {
  slots_.push_back({.queue = &device.queue(), .is_open = true});
}

QueueId Queues::open() {
  const auto queue =
      static_cast<QueueId>(std::ranges::find(slots_, false, &Slot::is_open) - slots_.begin());
  if (queue == slots_.size()) {
    std::unique_ptr<hal::Queue> created = device_.create_queue();
    if (!created) return main_queue;
    hal::Queue* const pointer = created.get();
    slots_.push_back({.queue = pointer, .owned = std::move(created)});
  }
  count_command(main_queue);  // For all that went uncounted.
  follow(queue, mark(main_queue));
  slots_[queue].is_open = true;
  ++open_;
  return queue;
}

QueueId Queues::borrow(void* stream) {
  hal::Sharing& sharing = *device_.sharing();
  sharing.check_stream(stream);
  for (QueueId queue = 0; queue < slots_.size(); ++queue) {
    std::optional<Loan>& loan = slots_[queue].loan;
    if (!loan || loan->stream != stream) continue;
    ++loan->handles;
    return queue;
  }
  std::unique_ptr<hal::Queue> borrowed = sharing.borrow(stream);
  const QueueId queue = slot_to_lend();
  Slot& slot = slots_[queue];
  slot.queue = borrowed.get();
  slot.owned = std::move(borrowed);
  slot.followed.clear();
  slot.loan = {stream, 1};
  return queue;
}

QueueId Queues::slot_to_lend() {
  for (QueueId queue = 0; slots_.size() >= many_slots && queue < slots_.size(); ++queue) {
    const std::optional<Loan>& loan = slots_[queue].loan;
    if (loan && loan->handles == 0 && poll(mark_after(queue, slots_[queue].commands))) return queue;
  }
  slots_.push_back({.is_open = true});
  ++open_;
  return static_cast<QueueId>(slots_.size() - 1);
}

bool Queues::is_captured(QueueId queue) const {
  const std::optional<Loan>& loan = slots_[queue].loan;
  return loan && device_.sharing()->is_captured(loan->stream);
}

void* Queues::stream_of(QueueId queue) const {
  const Slot& slot = slots_[queue];
  return slot.loan ? slot.loan->stream : device_.sharing()->stream_of(*slot.queue);
}

void Queues::meet_foreign_work(QueueId queue) {
  if (!is_borrowed(queue) || is_captured(queue)) return;
  hal::Queue& borrowed = *slots_[queue].queue;
  borrowed.wait_for(*borrowed.mark(hal::Timing::untimed));
}

void Queues::close(QueueId queue) noexcept {
  if (queue == main_queue) return;
  if (std::optional<Loan>& loan = slots_[queue].loan) {
    --loan->handles;
    return;
  }
  try {
    follow(main_queue, queue, slots_[queue].commands);
  } catch (const std::exception&) {
    wait_on_host();
  }
  slots_[queue].is_open = false;
  --open_;
}

void Queues::note_use(QueueId queue, Uses& uses, const Reach& reach) {
  for (const Use& use : uses) {
    if (conflict(use.reach, reach)) follow(queue, use.queue, use.command);
  }
  const Use next{reach, queue, slots_[queue].commands};
  std::erase_if(uses, [&](const Use& old) {
    return supersedes(next, old) || old.command <= slots_[old.queue].done;
  });
  uses.push_back(next);
  if (uses.size() > most_uses) merge(uses);
}

void Queues::use_on_main(Uses& uses) {
  count_command(main_queue);
  if (are_several()) note_use(main_queue, uses, {});
}

Mark Queues::mark(QueueId queue, hal::Timing timing) {
  Slot& slot = slots_[queue];
  Mark made{queue, slot.commands, slot.queue->mark(timing)};
  if (slot.marks.size() == most_marks) slot.marks.pop_front();
  slot.marks.push_back(made);
  return made;
}

Mark Queues::mark_after(QueueId queue, std::uint64_t commands) {
  const std::deque<Mark>& marks = slots_[queue].marks;
  const auto found = std::ranges::lower_bound(marks, commands, {}, &Mark::commands);
  return found != marks.end() ? *found : mark(queue);
}

bool Queues::follows(QueueId queue, QueueId other, std::uint64_t commands) const {
  const std::vector<std::uint64_t>& followed = slots_[queue].followed;
  return queue == other || commands <= slots_[other].done ||
         (other < followed.size() && commands <= followed[other]);
}

void Queues::follow(QueueId queue, QueueId other, std::uint64_t commands) {
  if (!follows(queue, other, commands)) follow(queue, mark_after(other, commands));
}

void Queues::follow(QueueId queue, const Mark& mark) {
  if (queue == mark.queue) return;
  Slot& slot = slots_[queue];
  slot.queue->wait_for(*mark.event);
  slot.followed.resize(slots_.size());
  slot.followed[mark.queue] = std::max(slot.followed[mark.queue], mark.commands);
}

void Queues::follow_all(QueueId queue) {
  if (!are_several()) return;
  for (QueueId other = 0; other < slots_.size(); ++other) {
    follow(queue, other, slots_[other].commands);
  }
}

std::vector<Mark> Queues::marks_after(const Uses& uses, const Reach& reach) {
  std::vector<Mark> marks;
  for (const Use& use : uses) {
    if (!conflict(use.reach, reach) || use.command <= slots_[use.queue].done) continue;
    marks.push_back(mark_after(use.queue, use.command));
  }
  return marks;
}

Mark Queues::end_of(QueueId queue) {
  return is_borrowed(queue) ? mark(queue) : Mark{queue, slots_[queue].commands, {}};
}

void Queues::wait_for_own_work(QueueId queue) {
  const Mark end = end_of(queue);
  end.event != nullptr ? end.event->wait() : slots_[queue].queue->synchronize();
}

bool Queues::are_done(const Uses& uses) const {
  return std::ranges::all_of(uses,
                             [&](const Use& use) { return use.command <= slots_[use.queue].done; });
}

bool Queues::poll(const Mark& mark) noexcept {
  try {
    if (mark.commands > slots_[mark.queue].done && !mark.event->is_done()) return false;
    note_done(mark);
    return true;
  } catch (const std::exception&) {
    return device_.is_lost();
  }
}

void Queues::note_done(const Mark& mark) {
  slots_[mark.queue].done = std::max(slots_[mark.queue].done, mark.commands);
}

void Queues::before_freeing(Uses& uses) noexcept {
  try {
    use_on_main(uses);
  } catch (const std::exception&) {
    wait_on_host();
  }
}

void Queues::before_unloading() noexcept {
  try {
    follow_all(main_queue);
  } catch (const std::exception&) {
    wait_on_host();
  }
}

void Queues::wait_on_host() noexcept {
  for (QueueId queue = 0; queue < slots_.size(); ++queue) {
    try {
      wait_for_own_work(queue);
    } catch (const std::exception& error) {
      log_line(LogLevel::debug, "while letting go of queued work: {}", error.what());
    }
  }
}

}  // namespace wavekiln::runtime
