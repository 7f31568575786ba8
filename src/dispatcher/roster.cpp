// A device that failed is closed, so that opening it again starts afresh.
#include "dispatcher/roster.h"

#include <algorithm>
#include <utility>

#include "support/format.h"

namespace wavekiln::dispatcher {
namespace {

/// In the options' own unit, so that `milliseconds::max()` can stand for never.
std::chrono::milliseconds age(std::chrono::steady_clock::time_point time) {
  return std::chrono::floor<std::chrono::milliseconds>(std::chrono::steady_clock::now() - time);
}

}  // namespace

Roster::Roster(std::vector<runtime::DeviceSource> sources, const DispatcherOptions& options)
    : options_(options) {
  for (runtime::DeviceSource& source : sources) entries_.push_back({std::move(source)});
}

const Device* Roster::active() const {
  const std::optional<Device>& device = entries_[rank_].device;
  return has_active_ && device ? &*device : nullptr;
}

void Roster::begin_call() {
  for (Entry& entry : entries_) {
    entry.times_left = 0;
    entry.reason.reset();
  }
}

void Roster::end_call() {
  for (Entry& entry : entries_) {
    if (entry.reason == Reason::refused) entry.left_at = Clock::now();
  }
}

bool Roster::is_resting(const Entry& entry) const {
  return entry.left_at && age(*entry.left_at) < options_.cool_down;
}

std::uint32_t Roster::recent_failures(const Entry& entry) const {
  return static_cast<std::uint32_t>(std::ranges::count_if(
      entry.failures, [&](Clock::time_point time) { return age(time) < options_.failure_window; }));
}

bool Roster::note_failure(const Error& error) {
  Entry& entry = entries_[rank_];
  entry.last_error = error;
  entry.failures.push_back(Clock::now());
  if (entry.failures.size() > options_.max_failures) entry.failures.pop_front();
  return entry.times_left == 0 && recent_failures(entry) >= options_.max_failures;
}

void Roster::leave(const Error& error, Reason reason) {
  Entry& entry = entries_[rank_];
  has_active_ = false;
  entry.last_error = error;
  entry.reason = reason;
  ++entry.times_left;
  if (reason == Reason::refused) return;
  if (reason != Reason::unreliable) entry.device.reset();
  entry.left_at = Clock::now();
}

bool Roster::find_more() {
  const std::size_t before = entries_.size();
  if (const auto find = std::exchange(entries_.back().source.find_more, nullptr)) {
    for (runtime::DeviceSource& source : find()) entries_.push_back({std::move(source)});
  }
  return entries_.size() > before;
}

bool Roster::open(std::size_t rank) {
  Entry& entry = entries_[rank];
  try {
    if (!entry.device) entry.device = entry.source.open();
  } catch (const Error& error) {
    // That it will not open again says less than what it was lost to.
    if (entry.reason != Reason::lost) entry.last_error = error;
    entry.times_left = 2;
    entry.left_at = Clock::now();
    return false;
  }
  if (entry.left_at && !is_resting(entry)) entry.failures.clear();
  entry.left_at.reset();
  info_ = entry.device->info();
  entry.source.name = info_.id;
  rank_ = rank;
  return has_active_ = true;
}

bool Roster::open_next() {
  const auto open_first = [&](const auto& suits) {
    for (std::size_t rank = 0; rank < entries_.size() || find_more(); ++rank) {
      if (suits(entries_[rank]) && open(rank)) return true;
    }
    return false;
  };
  return open_first(
             [&](const Entry& entry) { return entry.times_left == 0 && !is_resting(entry); }) ||
         open_first([](const Entry& entry) { return entry.times_left == 0; }) ||
         open_first([](const Entry& entry) {
           return entry.times_left == 1 &&
                  (entry.reason == Reason::lost || entry.reason == Reason::unreliable);
         });
}

bool Roster::open_better() {
  const std::size_t before = rank_;
  for (std::size_t rank = 0; rank < before; ++rank) {
    if (!is_resting(entries_[rank]) && open(rank)) return true;
  }
  return false;
}

Error Roster::despair() const {
  std::optional<ErrorCode> code;
  std::vector<std::string> reasons;
  for (const Entry& entry : entries_) {
    if (!entry.last_error) continue;
    if (!code && entry.reason) {
      if (entry.reason == Reason::refused && entries_.size() == 1) return *entry.last_error;
      code = entry.reason == Reason::lost ? ErrorCode::device_lost : entry.last_error->code();
    }
    reasons.push_back(text("{}: {}", entry.source.name, entry.last_error->what()));
  }
  return {code.value_or(ErrorCode::unavailable),
          text("no device can do the work. {}", join(reasons, ". "))};
}

std::vector<DeviceHealth> Roster::health() const {
  using State = DeviceHealth::State;
  std::vector<DeviceHealth> all;
  for (const Entry& entry : entries_) {
    const auto idle = is_resting(entry) ? State::resting : State::standby;
    all.push_back({entry.source.name, has_active_ && all.size() == rank_ ? State::active : idle,
                   recent_failures(entry), entry.last_error ? entry.last_error->what() : ""});
  }
  return all;
}

}  // namespace wavekiln::dispatcher
