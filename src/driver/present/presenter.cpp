// Frames are a period apart, by a timer. A late one is shown at once, and earns the next no credit.
#include "driver/present/presenter.h"
#include "support/thread.h"

#include <algorithm>
#include <utility>

namespace wavekiln::driver {

VkRect2D bounds_of(const VkRect2D& one, const VkRect2D& other) {
  if (one.extent.width == 0 || one.extent.height == 0) return other;
  if (other.extent.width == 0 || other.extent.height == 0) return one;
  const VkOffset2D first{std::min(one.offset.x, other.offset.x),
                         std::min(one.offset.y, other.offset.y)};
  const auto reach = [&](const VkRect2D& part) {
    return VkExtent2D{part.offset.x - first.x + part.extent.width,
                      part.offset.y - first.y + part.extent.height};
  };
  return {first,
          {std::max(reach(one).width, reach(other).width),
           std::max(reach(one).height, reach(other).height)}};
}

Presenter::Presenter(Clock::duration period, bool replaces, std::function<void(const Frame&)> show)
    : period_(period),
      replaces_(replaces),
      show_(std::move(show)),
      thread_(start_thread([this] { serve(); })) {}

Presenter::~Presenter() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

std::optional<Presenter::Frame> Presenter::add(Frame frame) {
  std::unique_lock lock(mutex_);
  if (replaces_ && !waiting_.empty()) {
    frame.changed = bounds_of(frame.changed, waiting_.back().changed);
    return std::exchange(waiting_.back(), frame);
  }
  waiting_.push_back(frame);
  lock.unlock();
  changed_.notify_one();
  return std::nullopt;
}

void Presenter::serve() {
  Clock::time_point due;
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    if (const Clock::time_point now = Clock::now(); now < due) {
      changed_.wait_until(lock, due, [&] { return closing_; });
    } else {
      due = now;
    }
    due += period_;
    const Frame frame = waiting_.front();
    waiting_.pop_front();
    lock.unlock();
    show_(frame);
    lock.lock();
  }
}

}  // namespace wavekiln::driver
