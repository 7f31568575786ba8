// The refusals and the list of passes.
#include "spirv/writer/legalize.h"

#include "ir/search.h"
#include "ir/verify.h"
#include "passes/emulate_subgroups.h"
#include "passes/expand_math.h"
#include "passes/fuse_multiply_add.h"
#include "passes/guard_arithmetic.h"
#include "passes/lower_bit_operations.h"
#include "passes/lower_builtins.h"
#include "passes/lower_far_exits.h"
#include "passes/lower_float_atomics.h"
#include "passes/lower_half.h"
#include "passes/lower_switches.h"
#include "passes/nest_trip_ends.h"
#include "passes/promote_variables.h"
#include "passes/remove_dead_code.h"
#include "passes/share_select_sides.h"
#include "passes/simplify.h"
#include "passes/tighten_arithmetic.h"
#include "spirv/writer/messages.h"
#include "support/error.h"

namespace wavekiln::spirv {
namespace {

using namespace ir;

bool uses_subgroup(const Inst& inst) {
  const Rule rule = info(inst.op).rule;
  if (inst.op != Op::barrier) return rule == Rule::subgroup || rule == Rule::cooperative;
  return inst.immediate<Scope>(0) == Scope::subgroup || inst.immediate<Scope>(1) == Scope::subgroup;
}

bool is_graphics(Op op) { return op == Op::derivative || op == Op::demote || op == Op::terminate; }

void require_support(const Module& module, const Inst& inst, const Target& target) {
  const auto refuse = [&](const std::string& what) {
    fail_at(module, inst, ErrorCode::unsupported, what);
  };
  const std::string_view name = info(inst.op).name;
  if (is_graphics(inst.op) || info(inst.op).rule == Rule::hopper ||
      info(inst.op).rule == Rule::warp) {
    refuse(text("{} cannot be compiled to SPIR-V", name));
  }
  if (inst.op == Op::barrier && inst.immediate<Scope>(0) == Scope::device) {
    refuse("a barrier in Vulkan cannot wait for more than its workgroup");
  }
  if (uses_subgroup(inst) && target.subgroup_size == 0) {
    refuse(
        text("{} needs subgroups of a fixed size, which this Vulkan device does not have", name));
  }
  for (const Values* values : {&inst.operands, &inst.results}) {
    for (const ValueId value : *values) {
      if (const DType type = module.type(value).scalar; !target.types.contains(type)) {
        refuse(text("{} uses {}, which this Vulkan device does not have", name, to_string(type)));
      }
    }
  }
}

void require_support(const Module& module, const Target& target) {
  ensure(module.level == Level::thread, "SPIR-V is written from the thread level");
  for_each_inst(module.body, [&](const Inst& inst) { require_support(module, inst, target); });
  if (module.stage != Stage::compute) {
    fail(ErrorCode::unsupported, "{}: only compute kernels can be compiled to SPIR-V", module.name);
  }
}

/// Floats count too, by the integers that they may have become.
void require_wide_atomics(const Module& module, const Target& target) {
  for_each_inst(module.body, [&](const Inst& inst) {
    if (info(inst.op).rule != Rule::atomic) return;
    const DType type = module.type(inst.result()).scalar;
    const Space space = module.type(inst.operands[0]).space;
    if (is_integer(type) && size_of(type) == 8 && !target.atomics_64.contains(space)) {
      fail_at(module, inst, ErrorCode::unsupported,
              text("this Vulkan device has no 64-bit atomics on {}",
                   space == Space::shared ? "shared memory" : "buffers"));
    }
  });
}

/// Vulkan promises no relation between subgroups and local ids, so the writer derives the one from
/// the other, which takes a workgroup of one dimension.
void settle_subgroups(Module& module, const Target& target) {
  const bool used = any_inst(module.body, uses_subgroup);
  if (used) passes::require_subgroup_size(module, target.subgroup_size);
  module.subgroup_size = used ? target.subgroup_size : 0;
  if (used) passes::flatten_group(module);
}

bool converts_f16_exactly(const Target& target) {
  return target.rounds_to_even.contains(DType::f16) &&
         target.preserves_denormals.contains(DType::f16) &&
         target.preserves_special_values.contains(DType::f16);
}

}  // namespace

std::set<ValueId> legalize(Module& module, const Target& target) {
  if (target.debug_info == DebugInfo::none) {
    remove_messages(module);
    passes::remove_dead_code(module);
  }
  messages_to_printf(module);
  require_support(module, target);
  settle_subgroups(module, target);
  passes::narrow_global_id(module);

  passes::widen_half_arithmetic(module);
  passes::lower_half_to_bits(module, DType::bf16);
  if (!converts_f16_exactly(target)) passes::lower_half_to_bits(module, DType::f16);
  passes::pin_f16_rounding(module);
  passes::lower_bit_operations(module);
  passes::guard_arithmetic(module);
  passes::share_select_sides(module);
  passes::remove_dead_code(module);
  std::set<ValueId> contractible = passes::fuse_multiply_add(module, target.contracts_differences);
  // GLSL.std.450 has none of these for f64. For f32 it bounds sin and cos only within a turn, log
  // only absolutely near 1, and leaves pow of a negative base and tanh of a large number undefined.
  passes::expand_math(module, [](Op, DType) { return true; });
  passes::tighten_arithmetic(module);
  passes::lower_float_atomics(module, [&](Space space, DType type) {
    return target.atomic_float_add.contains({space, type});
  });
  require_wide_atomics(module, target);
  passes::simplify(module);

  passes::nest_trip_ends(module);
  passes::lower_convergent_switches(module);
  passes::lower_far_exits(module);
  passes::promote_variables(module);
  passes::remove_dead_code(module);
  verify(module);
  return contractible;
}

}  // namespace wavekiln::spirv
