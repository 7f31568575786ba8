// Runs source that was written for a GPU on the host, for the libraries that stand in for vendors'.
// clang compiles it, and each thread of a group is a fiber. kernel_side.h is what the source sees.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace wavekiln::lockstep {

/// A dialect of C++. It must outlive its programs.
struct Language {
  std::string kind = "c++";        ///< clang's -x.
  std::vector<std::string> flags;  ///< For `clang -cc1`. No system header can be included.
  std::string prelude;             ///< Follows kernel_side.h in a precompiled header.
  /// The prelude's functions that wait for other threads, by way of `barrier` or `meet`.
  std::vector<std::string> collectives;
};

struct Grid {
  std::array<std::uint32_t, 3> groups{1, 1, 1};
  std::array<std::uint32_t, 3> group_size{1, 1, 1};  ///< 1024 threads at most.
  /// Where not 0, the threads along an axis: its last group is cut short to fit.
  std::array<std::uint64_t, 3> threads{};
  std::uint32_t subgroup_size = 32;  ///< 64 at most.
  /// Whether a barrier does without the threads that have returned. Otherwise that is a fault.
  bool barriers_skip_finished = false;
};

class Image;

/// It is first compiled without optimisation, and again with it once that would pay. Compiled code
/// is kept in the disk cache. Any thread may call; the runs of one program take turns.
class Program {
 public:
  /// Throws `compile_failed` with the compiler's messages, or `unavailable` without clang 19.
  Program(const Language& language, std::string_view source);
  ~Program();

  [[nodiscard]] bool has(const std::string& entry) const;

  /// The size of the static variables in the sections "shared" and "shared.ENTRY". They are filled
  /// with set bits before each group starts.
  [[nodiscard]] std::size_t shared_bytes(const std::string& entry) const;

  /// Calls `extern "C" void ENTRY(const void* arguments)` for each thread, a group at a time, on
  /// the calling thread. Throws `kernel_fault` if a thread calls `fail` or misses a barrier.
  void run(const std::string& entry, const Grid& grid, const void* arguments);

 private:
  using Clock = std::chrono::steady_clock;

  const Language& language_;
  std::string source_;
  mutable std::mutex mutex_;
  std::unique_ptr<Image> image_;
  bool optimised_ = false;
  Clock::duration spent_{};
};

/// Throws `unavailable`, with the remedy, unless clang and a linker can be run.
void require_compiler();

}  // namespace wavekiln::lockstep
