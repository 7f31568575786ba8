// Data goes to a device only when a step there needs it, and comes back only if one may have
// changed it. Steps and slots may hold the user's objects, whose destructors may drop other slots,
// so no container is changed while one of those runs.
#include "dispatcher/journal.h"

#include <algorithm>

#include "runtime/device_state.h"
#include "support/error.h"

namespace wavekiln::dispatcher {
namespace {

using detail::Access;
using detail::Keeping;

std::uint64_t version_of(const Tensor& tensor) { return Access::memory(tensor).block()->version; }

/// Code that has the tensor's address may have written to it, and the version does not count that.
bool may_have_changed(const Tensor& tensor, std::uint64_t since) {
  return version_of(tensor) != since || Access::memory(tensor).block()->is_exposed;
}

const Tensor& restore(const Device& device, Slot& slot) {
  if (slot.live) return *slot.live;
  ensure(slot.saved || slot.keeping == Keeping::scratch, "a result was made before its use");
  const Tensor& live =
      slot.live.emplace(slot.saved ? device.tensor(slot.type, *slot.saved, slot.shape)
                                   : device.zeros(slot.type, slot.shape));
  slot.saved_version = version_of(live);
  return live;
}

/// Slots are saved and restored one by one, so no two may share memory.
Tensor own_copy(const Device& device, const Tensor& result) {
  if (result.device() != device) {
    fail(ErrorCode::invalid_argument, "a step on {} gave a tensor that is on {}", device.info().id,
         result.device().info().id);
  }
  const auto& block = Access::memory(result).block();
  if (result.is_contiguous() && block.use_count() == 1 && !block->is_exposed) return result;
  Tensor copy = device.empty(result.dtype(), result.shape());
  copy.copy_from(result);
  return copy;
}

}  // namespace

void Journal::drop(const SlotPointer& slot) {
  slot->dropped = true;
  slot->live.reset();
  slots_.erase(slot);
}

void Journal::forget_device() {
  stale_ = true;
  for (const SlotPointer& slot : slots_) slot->live.reset();
  for (const LoggedStep& step : log_) {
    for (const SlotPointer& slot : step.arguments) slot->live.reset();
    if (step.result) step.result->live.reset();
  }
}

void Journal::apply(const Device& device, const LoggedStep& step) {
  std::vector<Tensor> live;
  live.reserve(step.arguments.size());
  for (const SlotPointer& slot : step.arguments) live.push_back(restore(device, *slot));
  const Tensor result = step.work(device, live);
  for (std::size_t i = 0; i < live.size(); ++i) {
    const Slot& slot = *step.arguments[i];
    // Only the version counts here: a step may take a constant's address to read it.
    if (slot.keeping != Keeping::constant || version_of(live[i]) == slot.saved_version) continue;
    fail(ErrorCode::invalid_argument,
         "a step may write to a constant, its managed argument {}; make that checkpointed, or have "
         "the kernel take const elements",
         i + 1);
  }
  if (step.result) step.result->live = own_copy(device, result);
}

void Journal::replay(const Device& device) {
  for (std::size_t done = 0; done < log_.size();) {
    const LoggedStep& step = log_[done++];
    try {
      apply(device, step);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::invalid_argument) throw;
      fail(error.code(),
           "step {} of the {} since the last commit cannot be done again, and "
           "roll_back() would drop them: {}",
           done, log_.size(), error.what());
    }
    if (const Slot* result = step.result.get();
        result != nullptr &&
        (result->live->dtype() != result->type || result->live->shape() != result->shape)) {
      fail(ErrorCode::invalid_argument, "a step gave {} {} at first, but {} {} on {}",
           to_string(result->shape), to_string(result->type), to_string(result->live->shape()),
           to_string(result->live->dtype()), device.info().id);
    }
    const auto release = [&](const SlotPointer& slot) {
      if (slot && slot->dropped && slot->last_step <= done) slot->live.reset();
    };
    std::ranges::for_each(step.arguments, release);
    release(step.result);
  }
  device.synchronize();
  stale_ = false;
}

void Journal::run(const Device& device, const LoggedStep& step) {
  std::vector<std::uint64_t> before;
  before.reserve(step.arguments.size());
  for (const SlotPointer& slot : step.arguments)
    before.push_back(version_of(restore(device, *slot)));
  try {
    apply(device, step);
    log_.push_back(step);
  } catch (...) {
    const auto is_intact = [](const SlotPointer& slot, std::uint64_t version) {
      return slot->live && !may_have_changed(*slot->live, version);
    };
    if (!std::ranges::equal(step.arguments, before, is_intact)) forget_device();
    throw;
  }
  for (const SlotPointer& slot : step.arguments) slot->last_step = log_.size();
  if (!step.result) return;
  step.result->type = step.result->live->dtype();
  step.result->shape = step.result->live->shape();
  add(step.result);
}

void Journal::read(const Device& device, Slot& slot, std::span<std::byte> to) {
  restore(device, slot).download_bytes(to);
}

std::uint64_t Journal::commit(const Device& device) {
  device.synchronize();
  std::vector<std::pair<Slot*, std::vector<std::byte>>> fresh;
  for (const SlotPointer& slot : slots_) {
    if (slot->keeping != Keeping::checkpointed || !slot->live) continue;
    if (slot->saved && !may_have_changed(*slot->live, slot->saved_version)) continue;
    slot->live->download_bytes(fresh.emplace_back(slot.get(), slot->bytes()).second);
  }

  std::uint64_t total = 0;
  for (auto& [slot, bytes] : fresh) {
    total += bytes.size();
    slot->saved = std::move(bytes);
    slot->saved_version = version_of(*slot->live);
  }
  // The next device would not have it either.
  for (const SlotPointer& slot : slots_) {
    if (slot->keeping == Keeping::scratch) slot->live.reset();
  }
  empty_log();
  return total;
}

void Journal::roll_back() {
  forget_device();
  for (const LoggedStep& step : log_) {
    if (step.result) step.result->rolled_back = true;
  }
  empty_log();
}

void Journal::empty_log() {
  const std::vector<LoggedStep> old = std::exchange(log_, {});
  for (const SlotPointer& slot : slots_) slot->last_step = 0;
}

}  // namespace wavekiln::dispatcher
