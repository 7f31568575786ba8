// Decides how many threads a grid is worth, and cuts it into rows for them.
#include "native/runner.h"

#include <algorithm>

#include "support/error.h"
#include "support/thread_pool.h"

namespace wavekiln::native {
namespace {

/// Another thread pays only if it gets about this many instructions to run.
constexpr double least_share = 20'000;

/// Its items are the workgroups, x fastest.
class Launch final : public ParallelWork {
 public:
  Launch(jit::Entry entry, const ir::Size3& groups, const ir::Size3& first,
         std::span<const std::uint64_t> arguments, std::span<const HostMemory> scratch)
      : entry_(entry), groups_(groups), first_(first), arguments_(arguments), scratch_(scratch) {}

  void run(unsigned thread, std::uint64_t begin, std::uint64_t end) const noexcept override {
    while (begin < end) {
      const std::uint64_t row = begin / groups_[0];
      const auto x = static_cast<std::uint32_t>(begin % groups_[0]);
      const auto count =
          static_cast<std::uint32_t>(std::min<std::uint64_t>(groups_[0] - x, end - begin));
      entry_(arguments_.data(), scratch_[thread].data(), groups_.data(), first_[0] + x,
             first_[0] + x + count, first_[1] + static_cast<std::uint32_t>(row % groups_[1]),
             first_[2] + static_cast<std::uint32_t>(row / groups_[1]));
      begin += count;
    }
  }

 private:
  jit::Entry entry_;
  ir::Size3 groups_;
  ir::Size3 first_;
  std::span<const std::uint64_t> arguments_;
  std::span<const HostMemory> scratch_;
};

}  // namespace

void Runner::run(const Code& code, std::span<const std::uint64_t> arguments,
                 const ir::Size3& groups, const ir::Size3& first) {
  if (std::ranges::count(groups, 0) != 0) return;
  const std::uint64_t plane = std::uint64_t{groups[0]} * groups[1];
  if (plane > INT64_MAX / groups[2]) {
    fail(ErrorCode::limit_exceeded, "a launch of {}x{}x{} workgroups has more than 2^63", groups[0],
         groups[1], groups[2]);
  }
  const std::uint64_t count = plane * groups[2];
  const double shares = static_cast<double>(count) * std::min(code.group_cost() / least_share, 1.0);
  const auto threads = static_cast<unsigned>(std::clamp<double>(shares, 1, usable_threads()));
  if (scratch_.size() < threads) scratch_.resize(threads);
  for (HostMemory& memory : std::span(scratch_).first(threads)) {
    if (memory.size() < code.scratch_bytes()) memory = HostMemory(code.scratch_bytes());
  }
  run_in_parallel(Launch(code.entry(), groups, first, arguments, scratch_), count, threads);
}

}  // namespace wavekiln::native
