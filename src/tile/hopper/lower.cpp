// Lowers once with the shortest rings to learn what shared memory is left, then with the longest.
#include "tile/hopper/lower.h"

#include <algorithm>

#include "ir/verify.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"
#include "passes/widen_factors.h"
#include "support/math.h"
#include "tile/hopper/lowering.h"

namespace wavekiln::tile {
namespace {

using namespace ir;

constexpr std::uint32_t fewest_stages = 2;

bool is_shared(const Module& module, const Inst& inst) {
  return inst.op == Op::variable && module.type(inst.result()).space == Space::shared;
}

/// With the most strictly aligned shared variables first, so that no padding comes between.
Module lowered(Module module, const DeviceInfo& device, const hopper::Plan& plan,
               std::uint32_t stages) {
  hopper::Lowering(module, device, plan, stages).run();
  passes::promote_variables(module);
  verify(module);
  passes::simplify(module);
  std::ranges::stable_sort(module.body.body, std::greater(), [&](const Inst& inst) {
    return is_shared(module, inst) ? inst.immediate(0) : 0;
  });
  return module;
}

std::uint64_t shared_bytes(const Module& module) {
  std::uint64_t bytes = 0;
  for (const Inst& inst : module.body.body) {
    if (!is_shared(module, inst)) continue;
    bytes += round_up(module.types.size_of(module.type(inst.result()).element), 16);
  }
  return bytes;
}

}  // namespace

bool lower_hopper(Module& module, const DeviceInfo& device) {
  passes::widen_float8_factors(module, DType::f16);
  const std::optional<hopper::Plan> plan = hopper::make_plan(module);
  if (!plan) return false;
  Module shortest;
  try {
    shortest = lowered(module, device, *plan, fewest_stages);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::limit_exceeded) return false;
    throw;
  }
  if (shared_bytes(shortest) > device.max_shared_bytes) return false;

  std::uint64_t stage_bytes = 0;
  for (const auto& [label, stream] : plan->streams) {
    stage_bytes += hopper::Ring::bytes_per_stage(module, stream);
  }
  const std::uint64_t more =
      stage_bytes == 0 ? 0 : (device.max_shared_bytes - shared_bytes(shortest)) / stage_bytes;
  module = more == 0 ? std::move(shortest)
                     : lowered(std::move(module), device, *plan,
                               fewest_stages + static_cast<std::uint32_t>(more));
  return true;
}

}  // namespace wavekiln::tile
