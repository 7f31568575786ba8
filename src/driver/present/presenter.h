// Shows a swapchain's finished frames on a thread of its own, so that a queue waits neither for the
// window system nor for the next refresh.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

#include "driver/picture.h"

namespace wavekiln::driver {

/// The least rectangle that holds both. An empty one adds nothing.
VkRect2D bounds_of(const VkRect2D& one, const VkRect2D& other);

class Presenter {
 public:
  struct Frame {
    std::uint32_t image = 0;
    VkRect2D changed{};  ///< Since the frame before.
  };
  using Clock = std::chrono::steady_clock;

  /// `show` must not throw. If `replaces`, a frame takes the place of one that is still waiting.
  Presenter(Clock::duration period, bool replaces, std::function<void(const Frame&)> show);
  /// Shows what is still waiting, at once.
  ~Presenter();

  /// Gives the frame that this one has replaced, if any.
  std::optional<Frame> add(Frame frame);

 private:
  void serve();

  const Clock::duration period_;
  const bool replaces_;
  const std::function<void(const Frame&)> show_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Frame> waiting_;
  bool closing_ = false;
  std::thread thread_;  ///< Last, since it uses all the rest.
};

}  // namespace wavekiln::driver
