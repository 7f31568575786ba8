#include "lockstep/scheduler.h"

#include <algorithm>
#include <bit>
#include <memory>
#include <utility>

#include "support/error.h"

namespace wavekiln::lockstep {
namespace {

thread_local Scheduler* current = nullptr;

template <class Visit>
void for_each_lane(Mask lanes, Visit visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

Mask bit(unsigned lane) { return Mask{1} << lane; }

/// Negative if `a` is behind `b`, and 0 if they are at one place.
int compare_progress(const Thread& a, const Thread& b) {
  for (unsigned i = 0; i < a.depth && i < b.depth; ++i) {
    if (a.path[i] != b.path[i]) return a.path[i] < b.path[i] ? -1 : 1;
  }
  // The deeper one is still working out the arguments of the other's call.
  return static_cast<int>(b.depth) - static_cast<int>(a.depth);
}

struct Exchange {
  Word value;
  unsigned lane;
  Word result;
};

void exchange_values(void* const* slots, Mask active) {
  for_each_lane(active, [&](unsigned lane) {
    Exchange& own = *static_cast<Exchange*>(slots[lane]);
    const bool present = own.lane < Scheduler::max_lanes && (active & bit(own.lane)) != 0;
    own.result = present ? static_cast<Exchange*>(slots[own.lane])->value : ~Word{0};
  });
}

void count_votes(void* const* slots, Mask active) {
  Mask votes = 0;
  for_each_lane(active, [&](unsigned lane) { votes |= *static_cast<Mask*>(slots[lane]) << lane; });
  for_each_lane(active, [&](unsigned lane) { *static_cast<Mask*>(slots[lane]) = votes; });
}

}  // namespace

Scheduler& Scheduler::get() {
  thread_local const auto own = std::make_unique<Scheduler>();
  return *own;
}

void Scheduler::run(State& state, Entry entry, const void* arguments, bool barriers_skip_finished) {
  current = this;
  state_ = &state;
  entry_ = entry;
  arguments_ = arguments;
  barriers_skip_finished_ = barriers_skip_finished;
  state.barrier = barrier;
  state.meet = meet;
  state.fail = fail;
  state.shuffle = [](Word value, unsigned lane) {
    Exchange own{value, lane, 0};
    meet(&own, exchange_values);
    return own.result;
  };
  state.ballot = [](bool vote) {
    Mask votes = vote ? 1 : 0;
    meet(&votes, count_votes);
    return votes;
  };
  arrange();
  at_barrier_ = all_;
  stacks_used_ = upcoming_ = ready_ = meeting_ = 0;
  go_on(caller_, next());
  if (fault_.empty()) return;
  shape_ = {};  // The fibers were left where they stood.
  wavekiln::fail(ErrorCode::kernel_fault, "{}, in group ({}, {}, {})", std::exchange(fault_, {}),
                 state.group_id[0], state.group_id[1], state.group_id[2]);
}

void Scheduler::arrange() {
  const auto [x, y, z] = state_->group_size;
  const unsigned width = state_->subgroup_size;
  const std::array shape{x, y, z, width};
  if (std::exchange(shape_, shape) == shape) return;
  fibers_.assign(x * y * z, {});
  all_.assign((fibers_.size() + width - 1) / width, 0);
  for (unsigned i = 0; i < fibers_.size(); ++i) {
    static_cast<Thread&>(fibers_[i]) = {{i % x, i / x % y, i / x / y}, i, i % width, i / width};
    all_[i / width] |= bit(i % width);
  }
}

void Scheduler::fiber_main() {
  Scheduler& self = *current;
  while (true) {
    self.entry_(self.arguments_);
    Fiber* const following = self.next();
    if (following == nullptr || following->context != nullptr) {
      Context finished = nullptr;
      self.go_on(finished, following);
    }
    self.state_->thread = following;
  }
}

void Scheduler::barrier() {
  Scheduler& self = *current;
  self.at_barrier_[self.state_->thread->subgroup] |= bit(self.state_->thread->lane);
  self.suspend();
}

Mask Scheduler::meet(void* slot, Combine combine) {
  Scheduler& self = *current;
  Fiber& fiber = *static_cast<Fiber*>(self.state_->thread);
  fiber.combine = combine;
  self.slots_[fiber.lane] = slot;
  self.meeting_ |= bit(fiber.lane);
  self.suspend();
  return self.met_;
}

void Scheduler::fail(Text message) {
  Context abandoned = nullptr;
  current->fault_ = message;
  current->go_on(abandoned, nullptr);
}

void Scheduler::suspend() {
  Fiber& fiber = *static_cast<Fiber*>(state_->thread);
  Fiber* const following = next();
  if (following != &fiber) go_on(fiber.context, following);
}

void Scheduler::go_on(Context& from, Fiber* to) {
  Context context = to == nullptr ? caller_ : std::exchange(to->context, nullptr);
  if (context == nullptr) context = stacks_.start(stacks_used_++, fiber_main);
  state_->thread = to;
  wavekiln_switch_fiber(&from, context);
}

Scheduler::Fiber* Scheduler::next() {
  while (ready_ == 0) {
    if (meeting_ != 0) {
      hold_meeting();
    } else if (upcoming_ < all_.size()) {
      lanes_ = &fibers_[upcoming_ * shape_[3]];
      ready_ = std::exchange(at_barrier_[upcoming_++], 0);
    } else if (pass_barrier()) {
      upcoming_ = 0;
    } else {
      return nullptr;
    }
  }
  Fiber* const first = &lanes_[std::countr_zero(ready_)];
  ready_ &= ready_ - 1;
  return first;
}

void Scheduler::hold_meeting() {
  const Fiber* last = &lanes_[std::countr_zero(meeting_)];
  met_ = 0;
  for_each_lane(meeting_, [&](unsigned lane) {
    const int order = compare_progress(lanes_[lane], *last);
    if (order < 0) {
      last = &lanes_[lane];
      met_ = 0;
    }
    if (order <= 0 && lanes_[lane].combine == last->combine) met_ |= bit(lane);
  });
  meeting_ &= ~met_;
  ready_ = met_;
  if (last->combine != nullptr) last->combine(slots_.data(), met_);
}

bool Scheduler::pass_barrier() {
  if (std::ranges::all_of(at_barrier_, [](Mask lanes) { return lanes == 0; })) return false;
  const auto waits = [&](const Fiber& f) { return (at_barrier_[f.subgroup] & bit(f.lane)) != 0; };
  const Fiber& first = *std::ranges::find_if(fibers_, waits);
  const auto astray = std::ranges::find_if(fibers_, [&](const Fiber& fiber) {
    return waits(fiber) ? compare_progress(fiber, first) != 0 : !barriers_skip_finished_;
  });
  if (astray == fibers_.end()) return true;
  fault_ = text("thread {} waits at a barrier, and thread {} {}", first.index, astray->index,
                waits(*astray) ? "at another" : "has returned");
  return false;
}

}  // namespace wavekiln::lockstep
