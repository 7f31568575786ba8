// The subgroup lowering takes f32 factors only where they may be cut to tf32. Metal's matrices
// keep all their bits, so every f32 product is passed off as such a one.
#include "backends/metal/tiles.h"

#include "tile/generic/lower.h"
#include "tile/subgroup/lower.h"

namespace wavekiln::metal {
namespace {

tile::MatrixUnits units_of(const DeviceInfo& device) {
  if (device.emulates_subgroups) return {};
  tile::MatrixUnits offered;
  for (const DType factor : {DType::f16, DType::bf16, DType::f32}) {
    if (factor == DType::bf16 && !device.features.bf16) continue;
    offered.units.push_back({factor, DType::f32, 8, 8, 8});
  }
  return offered;
}

}  // namespace

void lower_tiles(ir::Module& module, const DeviceInfo& device, bool group_per_trip) {
  if (module.level != ir::Level::tile) return;
  ir::for_each_inst(module.body, [&](ir::Inst& inst) {
    if (inst.op == ir::Op::tile_mma && module.type(inst.operands[0]).scalar == DType::f32 &&
        module.type(inst.result()).scalar == DType::f32) {
      inst.immediates[0] = static_cast<std::uint64_t>(ir::Factors::tf32);
    }
  });
  if (tile::lower_subgroup(module, device, units_of(device), group_per_trip)) return;
  tile::lower_generic(module, device, group_per_trip);
}

/// An Apple GPU has 32 KiB for a workgroup and runs fewer threads the more registers each takes.
/// That leaves room for sums of 64 by 64, and for two steps of 64 bytes along the inner axis.
MmaSchedule tile_schedule(const DeviceInfo& device, DType type, const MmaProblem& problem) {
  MmaProblem bounded = problem;
  bounded.m = std::min<std::uint64_t>(problem.m, 64);
  bounded.n = std::min<std::uint64_t>(problem.n, 64);
  bounded.tf32 = true;
  auto schedule = tile::subgroup_mma_schedule(device, units_of(device), type, bounded);
  if (!schedule) return tile::generic_mma_schedule(device, type, problem);
  schedule->k = type == DType::f32 ? 16 : 32;
  return *schedule;
}

}  // namespace wavekiln::metal
