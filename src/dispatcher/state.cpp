// After any failure of a device, what it holds is forgotten and the log replayed with bounds
// checks: the failure may have come from any step since the last wait. A fault that leaves the
// device alive is delivered only to its owner, so it is the log's own. One that kills the device
// may be anyone's, and is the log's if it comes again in the replay.
#include "dispatcher/state.h"

#include <thread>

#include "runtime/device_state.h"
#include "runtime/route.h"
#include "support/error.h"
#include "support/log.h"

namespace wavekiln::detail {

using Kind = DispatchEvent::Kind;
using Reason = dispatcher::Roster::Reason;

/// How one call has fared.
struct DispatcherState::Attempt {
  std::uint32_t tries = 0;  ///< That failed on the active device.
  std::optional<Error> cause;
  bool is_replaying = false;
};

namespace {
std::atomic<std::uint64_t> dispatchers_made = 0;
}

DispatcherState::DispatcherState(std::vector<runtime::DeviceSource> sources,
                                 DispatcherOptions chosen)
    : options(std::move(chosen)), roster(std::move(sources), options), number_(++dispatchers_made) {
  if (options.tries == 0 || options.max_failures == 0) {
    fail(ErrorCode::invalid_argument,
         "a dispatcher's tries and max_failures are {} and {}; both must be at least 1",
         options.tries, options.max_failures);
  }
  if (!roster.open_next()) throw roster.despair();
  publish();
}

void DispatcherState::exclusively(const std::function<void()>& action) {
  std::unique_lock lock(mutex);
  if (busy_) {
    fail(ErrorCode::invalid_argument,
         "a step cannot use its own dispatcher; give it what it needs as arguments");
  }
  busy_ = true;
  std::exception_ptr failure;
  try {
    action();
  } catch (...) {
    failure = std::current_exception();
  }
  busy_ = false;
  if (!events_.empty()) publish();
  publish_counts();
  const std::vector<DispatchEvent> events = std::exchange(events_, {});
  lock.unlock();
  tell(events);
  if (failure) std::rethrow_exception(failure);
}

void DispatcherState::tell(const std::vector<DispatchEvent>& events) const {
  for (const DispatchEvent& event : events) {
    log_line(options.on_event ? LogLevel::info : LogLevel::warning, "{}", describe(event));
    if (options.on_event) options.on_event(event);
  }
}

void DispatcherState::persevere(const std::function<void(const Device&)>& work) {
  roster.begin_call();
  for (Attempt attempt;;) {
    const Device& device = choose_device(attempt);
    runtime::require_data(runtime::route_for(Access::state(device)), "a dispatcher's work");
    try {
      if (journal.is_stale()) catch_up(device, attempt);
      const runtime::Routed routed(
          Access::state(device),
          {.owner = number_, .checked = has_seen_fault_ || attempt.cause.has_value()});
      work(device);
      return roster.end_call();
    } catch (const Error& error) {
      if (!recover(error, attempt)) throw;
    }
  }
}

const Device& DispatcherState::choose_device(Attempt& attempt) {
  if (const Device* const device = roster.active()) return *device;
  const std::string from = roster.info().id;
  const std::size_t rank = roster.rank();
  if (!roster.open_next()) {
    events_.push_back({Kind::stranded, from, {}, roster.despair()});
    throw roster.despair();
  }
  if (attempt.cause || roster.rank() > rank) {
    ++statistics.failovers;
    events_.push_back({Kind::failover, from, roster.info().id, attempt.cause});
  } else if (roster.rank() < rank) {
    ++statistics.returns;
    events_.push_back({Kind::returned, from, roster.info().id});
  }
  publish();
  return *roster.active();
}

void DispatcherState::catch_up(const Device& device, Attempt& attempt) {
  const runtime::Routed routed(Access::state(device), {.owner = number_, .checked = true});
  try {
    device.synchronize();
  } catch (const Error& error) {
    // Such a fault is of steps that were dropped, or that are about to be done again.
    if (error.code() != ErrorCode::kernel_fault || Access::state(device).is_lost()) throw;
  }
  attempt.is_replaying = true;
  try {
    journal.replay(device);
  } catch (...) {
    journal.forget_device();
    throw;
  }
  attempt.is_replaying = false;
  statistics.replayed_steps += journal.size();
}

bool DispatcherState::recover(const Error& error, Attempt& attempt) {
  const ErrorCode code = error.code();
  const bool lost = code == ErrorCode::device_lost || Access::state(*roster.active()).is_lost();
  const bool was_replaying = std::exchange(attempt.is_replaying, false);
  if (code == ErrorCode::kernel_fault && (was_replaying || !lost)) {
    events_.push_back({Kind::fault, roster.info().id, {}, error});
    has_seen_fault_ = true;
    journal.roll_back();
    if (lost) leave(error, Reason::lost, attempt);
    return false;
  }
  if (code == ErrorCode::unsupported || code == ErrorCode::limit_exceeded ||
      code == ErrorCode::compile_failed) {
    leave(error, Reason::refused, attempt);
    return true;
  }
  if (!lost && !error.is_transient()) return false;

  const bool too_many = roster.note_failure(error);
  if (lost || ++attempt.tries >= options.tries) {
    leave(error, lost ? Reason::lost : Reason::failing, attempt);
    return true;
  }
  if (too_many) {
    leave(error, Reason::unreliable, attempt);
    return true;
  }
  journal.forget_device();
  attempt.cause = error;
  const auto delay = options.first_delay * (1 << std::min(attempt.tries - 1, 20U));
  ++statistics.retries;
  events_.push_back({Kind::retry, roster.info().id, {}, error, delay});
  publish();
  std::this_thread::sleep_for(delay);
  return true;
}

void DispatcherState::leave(const Error& error, Reason reason, Attempt& attempt) {
  journal.forget_device();
  roster.leave(error, reason);
  attempt = {.cause = error};
}

void DispatcherState::return_if_possible() {
  const std::string from = roster.info().id;
  if (!roster.open_better()) return;
  journal.forget_device();
  ++statistics.returns;
  events_.push_back({Kind::returned, from, roster.info().id});
}

void DispatcherState::publish_counts() {
  const std::scoped_lock lock(status_mutex_);
  status_.statistics = statistics;
  status_.statistics.logged_steps = journal.size();
}

void DispatcherState::publish() {
  publish_counts();
  const std::scoped_lock lock(status_mutex_);
  status_.device = roster.info();
  status_.health = roster.health();
}

DispatcherState::Status DispatcherState::status() {
  if (const std::unique_lock idle(mutex, std::try_to_lock); idle) publish();
  const std::scoped_lock lock(status_mutex_);
  return status_;
}

const dispatcher::SlotPointer& ManagedHandle::usable_slot() const {
  if (slot->rolled_back) {
    fail(ErrorCode::invalid_argument, "this tensor came from a step that was rolled back");
  }
  return slot;
}

}  // namespace wavekiln::detail
