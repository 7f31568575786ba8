// Tile sides of attention for each kind of device.
#include <wavekiln/device.h>
#include <wavekiln/tune.h>

#include <algorithm>
#include <bit>

#include "ops/attention/problem.h"
#include "support/math.h"

namespace wavekiln::ops {
namespace {

std::uint64_t width_of(const AttentionProblem& problem) {
  return std::max({problem.q.shape()[2], problem.v.shape()[2], std::uint64_t{16}});
}

/// Whether wgmma will multiply.
bool is_hopper(const AttentionProblem& problem, const DeviceInfo& device) {
  return device.architecture == "sm_90" && size_of(problem.q.dtype()) == 2 &&
         width_of(problem) <= 256;
}

/// Whether mma.sync or cooperative matrices will multiply.
bool has_subgroup_units(const AttentionProblem& problem, const DeviceInfo& device) {
  const DType type = problem.q.dtype();
  return device.features.tensor_cores && device.family != "Volta" && width_of(problem) <= 256 &&
         (type == DType::f16 || (type == DType::bf16 && device.features.bf16));
}

/// The largest tiles whose sums fit the registers, and whose factors fit shared memory. Under
/// Vulkan the scores and the weights pass through there too.
AttentionSchedule subgroup_tiles(const AttentionProblem& problem, const DeviceInfo& device) {
  const std::uint64_t width = round_up(width_of(problem), 16);
  const bool cuda = device.backend == "cuda";
  const std::uint64_t most = (cuda ? 128 : 64) / (width > 128 ? 2 : 1);
  AttentionSchedule tile{static_cast<std::uint32_t>(std::bit_ceil(
                             std::clamp<std::uint64_t>(problem.q.shape()[1], 16, most))),
                         64};
  const auto bytes = [&] {
    const std::uint64_t factors = 2 * (width + 8) * (tile.queries + (cuda ? 4 : 2) * tile.keys);
    return cuda ? factors : factors + std::uint64_t{2} * tile.queries * (tile.keys + 8) + 4096;
  };
  while (bytes() > device.max_shared_bytes && std::max(tile.queries, tile.keys) > 16) {
    (tile.keys > 32 || tile.keys >= tile.queries ? tile.keys : tile.queries) /= 2;
  }
  return tile;
}

AttentionSchedule usual_tiles(const AttentionProblem& problem, const DeviceInfo& device) {
  const std::uint64_t rows = problem.q.shape()[1];
  const std::uint64_t width = width_of(problem);
  const auto covering = [](std::uint64_t length, std::uint64_t least, std::uint64_t most) {
    return static_cast<std::uint32_t>(
        std::bit_ceil(std::clamp(length, least, std::bit_floor(std::max(most, least)))));
  };
  if (is_hopper(problem, device)) {
    // Registers hold the sums, the scores and the last weights; and any mask or cleared values too.
    const bool crowded = width > 128 || problem.mask || problem.key_lengths;
    // Narrow heads spend more time on the softmax than on products, and a third warpgroup fills the
    // gaps. It gains a tenth, so it may not pad by as much.
    const bool three =
        !crowded && width <= 64 && round_up(rows, 192) * 10 < round_up(rows, 128) * 11;
    const std::uint32_t queries = rows <= 64 ? 64 : three ? 192 : 128;
    return {.queries = queries, .keys = crowded ? 64U : 128U, .overlapped = true};
  }
  if (has_subgroup_units(problem, device)) return subgroup_tiles(problem, device);
  if (device.kind == DeviceKind::cpu)
    return {covering(rows, 1, 256), covering(problem.k.shape()[1], 16, 128)};
  const std::uint64_t sums =
      (device.is_gpu() ? 32768 : 4096) / std::max<std::size_t>(size_of(problem.q.dtype()), 4);
  const std::uint32_t queries = covering(
      rows, std::min<std::uint64_t>(16, std::bit_floor(std::max<std::uint64_t>(sums / width, 1))),
      std::min<std::uint64_t>(sums / width, 64));
  return {queries, covering(sums / width, 16, device.is_gpu() ? 64 : 16)};
}

/// Fills in how the work is shared out.
AttentionSchedule shared_out(AttentionSchedule schedule, const AttentionProblem& problem,
                             const DeviceInfo& device) {
  constexpr std::uint64_t fewest_steps = 4;
  const std::uint64_t units = device.compute_units != 0 ? device.compute_units
                              : device.is_gpu()         ? 64
                                                        : 1;
  const std::uint64_t down = ceil_div(problem.q.shape()[1], schedule.queries);
  const std::uint64_t tiles = problem.q.shape()[0] * down;
  const std::uint64_t steps = ceil_div(problem.k.shape()[1], schedule.keys);
  schedule.parts = static_cast<std::uint32_t>(
      std::max<std::uint64_t>(std::min(units / tiles, steps / fewest_steps), 1));
  schedule.paired = problem.causal && down > 1 && tiles > units;
  return schedule;
}

/// The usual schedule's neighbours, but for those that would spill and take minutes to compile.
std::vector<Schedule> other_schedules(const AttentionSchedule& usual,
                                      const AttentionProblem& problem, const DeviceInfo& device) {
  const bool hopper = is_hopper(problem, device);
  const std::uint64_t width = width_of(problem);
  const auto fits = [&](std::uint32_t queries, std::uint32_t keys) {
    if (!hopper) return !device.is_gpu() || queries * keys <= 2 * usual.queries * usual.keys;
    const std::uint64_t registers = keys / 2 + keys / 4 + width / 2;
    return keys * width <= 16384 && registers <= (queries == 192 ? 128 : 192);
  };
  const std::array heights =
      hopper ? std::array{64U, 128U, 192U}
             : std::array{(usual.queries + 1) / 2, usual.queries, usual.queries * 2};
  std::vector<Schedule> found{{usual.queries, usual.keys, usual.parts * 2},
                              {usual.queries, usual.keys, (usual.parts + 1) / 2}};
  for (const std::uint32_t queries : heights) {
    for (const std::uint32_t halves : {1, 2, 3, 4}) {
      const std::uint32_t keys = usual.keys / 2 * halves;
      if (fits(queries, keys))
        found.push_back({queries, keys, shared_out({queries, keys}, problem, device).parts});
    }
  }
  return found;
}

}  // namespace

void attend(const AttentionProblem& problem) {
  const Device device = problem.q.device();
  const DeviceInfo& info = device.info();
  // Tile sides hardly matter where each score has a thread to itself.
  if (!info.capabilities.barriers) return launch_attention(problem, {16, 16});
  const AttentionSchedule usual = shared_out(usual_tiles(problem, info), problem, info);
  const auto others = [&] { return other_schedules(usual, problem, info); };
  run_tuned(device, "attention",
            {problem.q.dtype(), problem.q.shape(), problem.v.shape(),
             problem.causal ? "causal" : "full", problem.mask ? "masked" : "open"},
            {usual.queries, usual.keys, usual.parts}, others, [&](const Schedule& chosen) {
              AttentionSchedule schedule = shared_out(
                  {.queries = chosen[0], .keys = chosen[1], .overlapped = usual.overlapped},
                  problem, info);
              schedule.parts = chosen[2];
              launch_attention(problem, schedule);
            });
}

}  // namespace wavekiln::ops
