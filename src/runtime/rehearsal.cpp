// The memory is put back after every run, not only after the last: a kernel that appends through
// an atomic counter would otherwise run off its buffer. The device's lock is held throughout, so no
// other thread sees the memory in between, or loses a write to it.
#include "runtime/rehearsal.h"

#include <algorithm>

#include "support/error.h"

namespace wavekiln::runtime {
namespace {

using detail::Block;
using detail::DeviceState;
using detail::Touch;

/// Zeroing this before a run empties a GPU's cache, and keeps the GPU busy while the host queues
/// the run, whose time is then the device's alone. A full device goes without.
std::shared_ptr<Block> make_ballast(const std::shared_ptr<DeviceState>& state) {
  const DeviceInfo& info = state->info;
  const std::uint64_t bytes =
      std::min({info.memory_bytes / 128, info.max_buffer_bytes, std::uint64_t{256} << 20});
  if (!info.is_gpu() || bytes < 16) return nullptr;
  try {
    return std::make_shared<Block>(state, bytes / 16 * 16, Block::Kind::pooled);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
    return nullptr;
  }
}

}  // namespace

class Rehearsal::Snapshot {
 public:
  Snapshot(DeviceState& state, QueueId queue, std::span<const Kept> kept)
      : state_(state), queue_(queue), kept_(kept), texels_(kept.size()) {
    transfer(/*back=*/false);
  }

  void restore() { transfer(/*back=*/true); }

 private:
  void transfer(bool back) {
    for (std::size_t i = 0; i < kept_.size(); ++i) {
      Touch own = kept_[i].touch;
      own.reach.writes = back;
      if (kept_[i].copy != nullptr) {
        const Touch copy{kept_[i].copy.get(), {0, kept_[i].copy->bytes, !back}};
        back ? copy_bytes(own, copy) : copy_bytes(copy, own);
        continue;
      }
      auto& image = static_cast<hal::Image&>(*own.block->piece.allocation);
      hal::Queue& main = begin_command(state_, main_queue, {&own, 1});
      texels_[i].resize(own.block->bytes);
      back ? main.write_image(image, texels_[i]) : main.read_image(image, texels_[i]);
    }
  }

  void copy_bytes(const Touch& to, const Touch& from) {
    const std::array touches{to, from};
    begin_command(state_, queue_, touches)
        .copy({*to.block->piece.allocation, to.reach.begin},
              {*from.block->piece.allocation, from.reach.begin}, to.reach.end - to.reach.begin);
    end_command(state_, queue_, touches);
  }

  DeviceState& state_;
  QueueId queue_;
  std::span<const Kept> kept_;
  std::vector<std::vector<std::byte>> texels_;
};

Rehearsal::Rehearsal(const Device& device, const std::function<void()>& work)
    : graph_(detail::Access::shared_state(device)) {
  {
    Route route = route_for(*graph_.state);
    route.graph = &graph_;
    const Routed routed(*graph_.state, route);
    work();
  }
  for (const Touch& touch : written()) {
    kept_.push_back({touch, nullptr});
    if (touch.block->kind == Block::Kind::image) continue;
    kept_.back().copy = std::make_shared<Block>(graph_.state, touch.reach.end - touch.reach.begin,
                                                Block::Kind::pooled);
  }
  ballast_ = make_ballast(graph_.state);
}

/// Ranges that meet are joined.
std::vector<Touch> Rehearsal::written() const {
  std::vector<Touch> all;
  for (const detail::Command& command : graph_.commands) {
    for (Touch touch : command.touches) {
      touch.reach.end = std::min(touch.reach.end, touch.block->bytes);
      if (touch.reach.writes && touch.reach.begin < touch.reach.end) all.push_back(touch);
    }
  }
  std::ranges::sort(all);
  std::vector<Touch> joined;
  for (const Touch& touch : all) {
    Touch* const last = joined.empty() ? nullptr : &joined.back();
    if (last != nullptr && last->block == touch.block && touch.reach.begin <= last->reach.end) {
      last->reach.end = std::max(last->reach.end, touch.reach.end);
    } else {
      joined.push_back(touch);
    }
  }
  return joined;
}

std::vector<double> Rehearsal::time(unsigned runs) const {
  DeviceState& state = *graph_.state;
  const Route route = route_for(state);
  const auto lock = state.enter();
  state.queues.follow_all(route.queue);
  Snapshot snapshot(state, route.queue, kept_);
  std::vector<Mark> marks;
  try {
    for (unsigned run = 0; run < runs; ++run) {
      if (run != 0) snapshot.restore();
      if (ballast_ != nullptr) {
        const Touch all{ballast_.get(), {}};
        begin_command(state, route.queue, {&all, 1})
            .clear(*ballast_->piece.allocation, ballast_->bytes);
      }
      marks.push_back(state.queues.mark(route.queue, hal::Timing::timed));
      for (const detail::Command& command : graph_.commands) submit(state, route, command);
      marks.push_back(state.queues.mark(route.queue, hal::Timing::timed));
    }
  } catch (const std::exception&) {
    if (!state.is_lost()) snapshot.restore();
    throw;
  }
  snapshot.restore();

  std::vector<double> seconds;
  for (std::size_t end = 1; end < marks.size(); end += 2) {
    marks[end].event->wait();
    seconds.push_back(marks[end].event->seconds_since(*marks[end - 1].event));
  }
  state.reports.deliver(route.owner, route.queue);
  return seconds;
}

}  // namespace wavekiln::runtime
