// Choosing among a kernel's schedules by timing them, and keeping the choices.
#pragma once

#include <wavekiln/device.h>

#include <variant>

namespace wavekiln {

/// Tile sides, workgroup sizes or any other numbers that change a kernel's speed and not its job.
using Schedule = std::vector<std::uint32_t>;

/// One of the things that tell a problem from others: a number, a type, a shape or a word.
class ProblemPart {
 public:
  template <class T>
    requires std::integral<T> || std::is_enum_v<T>
  ProblemPart(T number) : value_(static_cast<std::int64_t>(number)) {}
  ProblemPart(Count number) : ProblemPart(std::uint64_t{number}) {}
  ProblemPart(DType type) : value_(type) {}
  ProblemPart(Shape shape) : value_(std::move(shape)) {}
  template <std::convertible_to<std::string_view> Word>
  ProblemPart(const Word& word) : value_(std::string(std::string_view(word))) {}

 private:
  friend detail::Access;

  std::variant<std::int64_t, DType, Shape, std::string> value_;
};

/// Calls `launch` with the fastest schedule known for this device, name and problem, or else with
/// `usual`. Inside `tune`, it first times `usual` and all that `others` gives.
///
/// `others` is called only then, and to see that a stored schedule is still among them. `launch`
/// may be called several times, and only the last call's work has any effect. As in a `Graph`, it
/// may allocate, upload and queue any work, but not wait or download.
WK_API void run_tuned(const Device& device, std::string_view name,
                      std::initializer_list<ProblemPart> problem, const Schedule& usual,
                      const std::function<std::vector<Schedule>()>& others,
                      const std::function<void(const Schedule&)>& launch);

/// One schedule that was tried.
struct TuneTrial {
  Schedule schedule;
  double seconds = 0;   ///< For one run.
  std::string refusal;  ///< Why the device would not run it; empty if it did.
};

/// The choice for one problem. The first three are its place in a file.
struct TuneResult {
  std::string device;   ///< "cuda NVIDIA H200 (sm_90, 132 units)"
  std::string name;     ///< "matmul"
  std::string problem;  ///< Its parts, with spaces between: "bf16 64x128 causal"
  Schedule best;
  std::vector<TuneTrial> trials;  ///< The usual schedule first. None if a known choice was kept.
};

/// How far the tuning of one problem is.
struct TuneProgress {
  std::string name;  ///< These two are as in `TuneResult`.
  std::string problem;
  std::size_t done = 0;  ///< Of this problem's `total` schedules.
  std::size_t total = 0;
};

struct TuneOptions {
  /// Called before each schedule is tried, and after a problem's last. It may throw, to stop.
  std::function<void(const TuneProgress&)> progress{};
  bool keep_known = false;  ///< Times only the problems that have no choice yet.
};

/// Calls `work` once, and tunes each problem that this thread meets on `device` meanwhile, outside
/// graphs and `prepare`. Memory ends as after one run. The choices hold at once, and are kept in
/// the disk cache for later processes.
WK_API std::vector<TuneResult> tune(const Device& device, const std::function<void()>& work,
                                    const TuneOptions& options = {});

/// Adds choices to a file, which keeps its others and is made if need be.
WK_API void save_tuning(const std::string& path, std::span<const TuneResult> results);
/// Uses a file's choices from now on, in place of any known ones for the same problems.
/// `WAVEKILN_TUNING` names a file that is loaded without a call.
WK_API void load_tuning(const std::string& path);

}  // namespace wavekiln
