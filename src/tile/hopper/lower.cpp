// Lowers once with the shortest rings to learn what shared memory is left, then with the longest.
#include "tile/hopper/lower.h"

#include <algorithm>

#include "ir/verify.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"
#include "support/math.h"
#include "tile/hopper/lowering.h"

namespace wavekiln::tile {
namespace {

using namespace ir;

using Stages = std::vector<std::uint32_t>;

bool is_shared(const Module& module, const Inst& inst) {
  return inst.op == Op::variable && module.type(inst.result()).space == Space::shared;
}

/// With the most strictly aligned shared variables first, so that no padding comes between.
Module lowered(Module module, const DeviceInfo& device, const hopper::Plan& plan,
               const Stages& stages) {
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

/// Pipelined loops get more stages first, all at the same pace.
Stages lengthened(Stages stages, const Module& module, const hopper::Plan& plan,
                  std::uint64_t room) {
  for (const bool pipelined : {true, false}) {
    while (true) {
      Stages longer = stages;
      std::uint64_t bytes = 0;
      for (std::size_t i = 0; i < stages.size(); ++i) {
        const hopper::RingPlan& ring = plan.rings[i];
        if (ring.pipelined != pipelined || stages[i] >= ring.most_stages) continue;
        ++longer[i];
        bytes += hopper::Ring::bytes_per_stage(module, ring);
      }
      if (bytes == 0 || bytes > room) break;
      room -= bytes;
      stages = std::move(longer);
    }
  }
  return stages;
}

}  // namespace

bool lower_hopper(Module& module, const DeviceInfo& device) {
  const std::optional<hopper::Plan> plan = hopper::make_plan(module);
  if (!plan) return false;
  Stages fewest;
  for (const hopper::RingPlan& ring : plan->rings) fewest.push_back(ring.pipelined ? 2 : 1);
  Module shortest;
  try {
    shortest = lowered(module, device, *plan, fewest);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::limit_exceeded) return false;
    throw;
  }
  if (shared_bytes(shortest) > device.max_shared_bytes) return false;

  const Stages most =
      lengthened(fewest, module, *plan, device.max_shared_bytes - shared_bytes(shortest));
  module = most == fewest ? std::move(shortest) : lowered(std::move(module), device, *plan, most);
  return true;
}

}  // namespace wavekiln::tile
