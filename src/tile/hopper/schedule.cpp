// Chooses tile sides by a model: waves of tiles over the multiprocessors, times a tile's cost.
#include <algorithm>

#include "support/math.h"
#include "tile/hopper/lower.h"

namespace wavekiln::tile {
namespace {

/// `reach` is the side of a square tile whose arithmetic takes as long as its fetch from L2.
MmaSchedule cheapest(const DeviceInfo& device, const MmaProblem& problem,
                     std::span<const MmaSchedule> candidates, std::uint64_t reach) {
  return std::ranges::min(candidates, {}, [&](const MmaSchedule& tile) {
    const std::uint64_t tiles = ceil_div<std::uint64_t>(problem.m, tile.m) *
                                ceil_div<std::uint64_t>(problem.n, tile.n) * problem.batches;
    // A step along k takes as long as its arithmetic or its fetch, and a little of both.
    const std::uint64_t arithmetic = std::uint64_t{tile.m} * tile.n;
    const std::uint64_t fetch = reach / 2 * (tile.m + tile.n);
    return ceil_div(tiles, std::max(device.compute_units, 1U)) *
           (std::max(arithmetic, fetch) + std::min(arithmetic, fetch) / 8);
  });
}

}  // namespace

std::optional<MmaSchedule> hopper_mma_schedule(const DeviceInfo& device, DType type,
                                               const MmaProblem& problem) {
  // A step along k is one swizzled row of 128 bytes.
  const auto k = static_cast<std::uint32_t>(128 / size_of(type));
  if (type == DType::f32 && !problem.tf32) {
    if (problem.m <= 32 || problem.n <= 32) return std::nullopt;
    const std::array<MmaSchedule, 5> candidates{
        {{256, 128, k}, {128, 128, k}, {128, 64, k}, {64, 128, k}, {64, 64, k}}};
    return cheapest(device, problem, candidates, 96);
  }
  if (!(is_float(type) && type != DType::f64) && type != DType::i8) return std::nullopt;
  const std::array<MmaSchedule, 6> candidates{
      {{128, 256, k}, {128, 192, k}, {128, 128, k}, {128, 64, k}, {64, 128, k}, {64, 64, k}}};
  // Sums of 8-bit floats are added up in parts, which takes the registers of a second tile.
  return cheapest(device, problem, std::span(candidates).subspan(is_float8(type) ? 1 : 0), 176);
}

}  // namespace wavekiln::tile
