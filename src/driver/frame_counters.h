// What a device's queues have done since it last presented. It exists only under WAVEKILN_FRAMES.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <utility>

namespace wavekiln::driver {

/// Any thread may add to it. Each call takes a lock, so add once for a draw or a pass.
class FrameCounters {
 public:
  struct Counts {
    std::uint64_t draws = 0;
    std::uint64_t triangles = 0;  ///< As assembled, before clipping and culling.
    std::uint64_t pixels = 0;     ///< That were shaded.
    std::uint64_t dispatches = 0;
  };

  struct Frame {
    Counts counts;
    std::map<std::string, double> seconds_by_shader;
  };

  void add(const Counts& more) {
    const std::scoped_lock lock(mutex_);
    frame_.counts.draws += more.draws;
    frame_.counts.triangles += more.triangles;
    frame_.counts.pixels += more.pixels;
    frame_.counts.dispatches += more.dispatches;
  }

  /// Time on the clock, however many threads shared the work.
  void add_time(const std::string& shader, std::chrono::duration<double> taken) {
    const std::scoped_lock lock(mutex_);
    frame_.seconds_by_shader[shader] += taken.count();
  }

  /// Starts the next frame from zero.
  Frame take() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(frame_, {});
  }

 private:
  std::mutex mutex_;
  Frame frame_;
};

/// Calls `work`. Unless `counters` is null, it gets `counts`, and the time under the shader's name.
template <class Work>
void counted(FrameCounters* counters, const FrameCounters::Counts& counts,
             const std::string& shader, const Work& work) {
  if (counters == nullptr) return work();
  const auto start = std::chrono::steady_clock::now();
  work();
  counters->add_time(shader, std::chrono::steady_clock::now() - start);
  counters->add(counts);
}

}  // namespace wavekiln::driver
