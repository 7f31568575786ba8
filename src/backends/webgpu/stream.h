// A device's one queue: it gathers commands into batches, and keeps what they name until they are
// submitted.
#pragma once

#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include "backends/webgpu/gpu.h"
#include "hal/queue.h"

namespace wavekiln::webgpu {

/// A `Slice` that keeps its buffer alive.
struct Span {
  std::shared_ptr<Buffer> buffer;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  [[nodiscard]] Slice slice() const { return {buffer.get(), offset, bytes}; }
  [[nodiscard]] Span part(std::uint64_t skipped, std::uint64_t size) const {
    return {buffer, offset + skipped, size};
  }
};

/// All work takes effect in the order of the calls, which may come from any thread. Spans obey the
/// rules of a `Slice`.
class Stream {
 public:
  Stream(Gpu& gpu, const Limits& limits);
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  /// Throws `out_of_memory`.
  Span allocate(std::uint64_t bytes);

  void clear(const Span& span);
  void copy(const Span& to, const Span& from);
  /// The scalars, if there are any, are bound after the buffers.
  void dispatch(const std::shared_ptr<Pipeline>& pipeline, std::span<const Span> buffers,
                std::span<const std::uint32_t> scalars, const ir::Size3& groups);
  void write(const Span& to, const std::byte* from);
  void read(const Span& from, std::byte* to);

  std::shared_ptr<hal::Event> mark(hal::Timing timing);
  void synchronize();

 private:
  class Event;

  Slice keep(const Span& span);
  void count_command();
  Serial flush();
  void submit_when_due();

  Gpu& gpu_;
  std::mutex mutex_;
  std::uint64_t scalar_alignment_;
  /// Every batch's scalars go to this buffer: the queue writes it between one batch and the next.
  std::unique_ptr<Buffer> scalar_buffer_;
  std::vector<std::uint32_t> scalars_;
  std::vector<std::shared_ptr<hal::Resource>> named_;
  std::uint32_t commands_ = 0;
  std::uint32_t batch_size_ = 1;
  std::uint64_t written_bytes_ = 0;  ///< Since the last submission.
  Serial submitted_ = 0;

  std::condition_variable wake_;
  std::exception_ptr late_failure_;  ///< The submitter's, for the next flush to throw.
  bool stopping_ = false;
  std::thread submitter_;
};

}  // namespace wavekiln::webgpu
