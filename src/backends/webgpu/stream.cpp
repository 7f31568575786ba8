// A submission costs many times what a command does. So after each wait the first command goes at
// once, to start the idle device, and the batches then double. A thread submits what is left over,
// except in a browser, where that goes with the next call that waits or records an event.
#include "backends/webgpu/stream.h"

#include <algorithm>
#include <chrono>

#include "support/error.h"
#include "support/math.h"
#include "support/thread.h"

namespace wavekiln::webgpu {
namespace {

constexpr std::uint32_t largest_batch = 64;
constexpr std::chrono::microseconds longest_delay{500};
constexpr std::uint64_t scalar_buffer_bytes = 64 << 10;
/// The implementation stages each write in memory of its own until the device has taken it.
constexpr std::uint64_t most_staged_bytes = 32 << 20;

using Clock = std::chrono::steady_clock;

}  // namespace

class Stream::Event final : public hal::Event {
 public:
  Event(Stream& stream, Serial submission, std::unique_ptr<Timestamp> timestamp)
      : stream_(stream), submission_(submission), timestamp_(std::move(timestamp)) {}

  bool is_done() override { return stream_.gpu_.is_done(submission_); }
  void wait() override { stream_.gpu_.wait(submission_); }

  double seconds_since(hal::Event& earlier) override {
    const auto& start = static_cast<Event&>(earlier);
    if (!timestamp_) return std::chrono::duration<double>(made_ - start.made_).count();
    const std::scoped_lock lock(stream_.mutex_);
    stream_.flush();
    return stream_.gpu_.seconds_between(*start.timestamp_, *timestamp_);
  }

 private:
  Stream& stream_;
  Serial submission_;
  std::unique_ptr<Timestamp> timestamp_;
  Clock::time_point made_ = Clock::now();
};

Stream::Stream(Gpu& gpu, const Limits& limits)
    : gpu_(gpu),
      scalar_alignment_(std::max(limits.min_uniform_buffer_offset_alignment, 16U)),
      scalar_buffer_(gpu.create_buffer(scalar_buffer_bytes, BindingType::uniform)) {
#ifndef __EMSCRIPTEN__
  submitter_ = start_thread([this] { submit_when_due(); });
#endif
}

Stream::~Stream() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_one();
  if (submitter_.joinable()) submitter_.join();
}

void Stream::submit_when_due() {
  std::unique_lock lock(mutex_);
  while (true) {
    wake_.wait(lock, [&] { return stopping_ || (commands_ != 0 && !late_failure_); });
    const Serial before = submitted_;
    if (wake_.wait_for(lock, longest_delay, [&] { return stopping_; })) return;
    try {
      if (submitted_ == before) flush();
    } catch (...) {
      late_failure_ = std::current_exception();
    }
  }
}

Span Stream::allocate(std::uint64_t bytes) {
  const std::scoped_lock lock(mutex_);
  try {
    return {gpu_.create_buffer(bytes, BindingType::storage), 0, bytes};
  } catch (const Error& error) {
    if (error.code() != ErrorCode::out_of_memory) throw;
  }
  gpu_.wait(flush());  // Work in flight may hold buffers that are otherwise free.
  return {gpu_.create_buffer(bytes, BindingType::storage), 0, bytes};
}

Slice Stream::keep(const Span& span) {
  named_.push_back(span.buffer);
  return span.slice();
}

void Stream::count_command() {
  if (++commands_ < batch_size_) {
    if (commands_ == 1) wake_.notify_one();
    return;
  }
  batch_size_ = std::min(2 * batch_size_, largest_batch);
  flush();
}

Serial Stream::flush() {
  if (late_failure_) std::rethrow_exception(std::exchange(late_failure_, nullptr));
  if (commands_ == 0 && written_bytes_ == 0) return submitted_;
  // Whatever fails below, the next batch starts afresh.
  const auto named = std::exchange(named_, {});
  const auto scalars = std::exchange(scalars_, {});
  commands_ = 0;
  written_bytes_ = 0;
  if (!scalars.empty()) {
    const auto bytes = std::as_bytes(std::span(scalars));
    gpu_.write({scalar_buffer_.get(), 0, bytes.size()}, bytes.data());
  }
  return submitted_ = gpu_.submit();
}

void Stream::clear(const Span& span) {
  const std::scoped_lock lock(mutex_);
  gpu_.clear(keep(span));
  count_command();
}

void Stream::copy(const Span& to, const Span& from) {
  const std::scoped_lock lock(mutex_);
  gpu_.copy(keep(to), keep(from));
  count_command();
}

void Stream::dispatch(const std::shared_ptr<Pipeline>& pipeline, std::span<const Span> buffers,
                      std::span<const std::uint32_t> scalars, const ir::Size3& groups) {
  const std::scoped_lock lock(mutex_);
  const std::uint64_t room = round_up<std::uint64_t>(scalars.size_bytes(), scalar_alignment_);
  ensure(room <= scalar_buffer_bytes, "a program's scalars fit in a uniform buffer");
  if (4 * scalars_.size() + room > scalar_buffer_bytes) flush();

  std::vector<Slice> bindings;
  bindings.reserve(buffers.size() + 1);
  for (const Span& buffer : buffers) bindings.push_back(keep(buffer));
  if (!scalars.empty()) {
    const std::size_t first = scalars_.size();
    bindings.push_back({scalar_buffer_.get(), 4 * first, room});
    scalars_.insert(scalars_.end(), scalars.begin(), scalars.end());
    scalars_.resize(first + static_cast<std::size_t>(room / 4));
  }
  named_.push_back(pipeline);
  gpu_.dispatch(*pipeline, bindings, groups);
  count_command();
}

void Stream::write(const Span& to, const std::byte* from) {
  const std::scoped_lock lock(mutex_);
  if (commands_ != 0) flush();  // The write would overtake them.
  for (std::uint64_t done = 0; done < to.bytes; done += most_staged_bytes) {
    const Span part = to.part(done, std::min(to.bytes - done, most_staged_bytes));
    gpu_.write(keep(part), from + done);
    written_bytes_ += part.bytes;
    if (written_bytes_ < most_staged_bytes) continue;
    const Serial previous = submitted_;
    flush();
    gpu_.wait(previous);
  }
}

void Stream::read(const Span& from, std::byte* to) {
  const std::scoped_lock lock(mutex_);
  flush();
  batch_size_ = 1;
  gpu_.read(from.slice(), to);
}

std::shared_ptr<hal::Event> Stream::mark(hal::Timing timing) {
  const std::scoped_lock lock(mutex_);
  std::unique_ptr<Timestamp> timestamp;
  if (timing == hal::Timing::timed) timestamp = gpu_.write_timestamp();
  if (timestamp) ++commands_;
  const Serial submission = flush();
  batch_size_ = 1;
  // With no timestamps, the host's clock is read while the device is at this point.
  if (timing == hal::Timing::timed && !timestamp) gpu_.wait(submission);
  return std::make_shared<Event>(*this, submission, std::move(timestamp));
}

void Stream::synchronize() { mark(hal::Timing::untimed)->wait(); }

}  // namespace wavekiln::webgpu
