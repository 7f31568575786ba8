#include "backends/tpu/stream.h"

#include "hal/host_device.h"

namespace wavekiln::tpu {

class Stream::Mark final : public hal::Event {
 public:
  Mark(const Plugin& plugin, std::deque<std::shared_ptr<const Work>> before)
      : plugin_(plugin), before_(std::move(before)) {}

  bool is_done() override {
    return std::ranges::all_of(before_,
                               [&](const auto& work) { return plugin_.is_ready(work->done); });
  }
  void wait() override {
    for (const auto& work : before_) plugin_.await(work->done);
  }
  double seconds_since(hal::Event& /*earlier*/) override { internal_error("the event is timed"); }

 private:
  const Plugin& plugin_;
  std::deque<std::shared_ptr<const Work>> before_;
};

void Stream::run(std::shared_ptr<const Executable> program, std::span<pjrt::Buffer* const> inputs,
                 std::span<Buffer> outputs) {
  const std::scoped_lock lock(mutex_);
  while (!pending_.empty() && plugin.is_ready(pending_.front()->done)) retire();
  Completion done = plugin.execute(*program, inputs, outputs);
  pending_.push_back(std::make_shared<const Work>(Work{std::move(program), std::move(done)}));
}

std::shared_ptr<hal::Event> Stream::mark(hal::Timing timing) {
  if (timing == hal::Timing::timed) {
    // PJRT's events have no clock.
    synchronize();
    return std::make_shared<hal::HostEvent>();
  }
  const std::scoped_lock lock(mutex_);
  return std::make_shared<Mark>(plugin, pending_);
}

void Stream::synchronize() {
  const std::scoped_lock lock(mutex_);
  while (!pending_.empty()) retire();
}

void Stream::retire() {
  const std::shared_ptr<const Work> oldest = std::move(pending_.front());
  pending_.pop_front();
  try {
    plugin.await(oldest->done);
  } catch (const Error& error) {
    // The program took over the buffers that it was to write, and they are gone with it.
    lost_ = true;
    throw_error(ErrorCode::device_lost, error.what());
  }
}

}  // namespace wavekiln::tpu
