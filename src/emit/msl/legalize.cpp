// The refusals and the list of passes.
#include "emit/msl/legalize.h"

#include "emit/msl/lower_simd.h"
#include "ir/search.h"
#include "ir/verify.h"
#include "passes/emulate_subgroups.h"
#include "passes/expand_math.h"
#include "passes/fuse_multiply_add.h"
#include "passes/guard_arithmetic.h"
#include "passes/lower_bit_operations.h"
#include "passes/lower_builtins.h"
#include "passes/lower_float_atomics.h"
#include "passes/lower_half.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"
#include "passes/tighten_arithmetic.h"
#include "support/error.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

bool is_ordered_atomic(const Inst& inst) {
  return info(inst.op).rule == Rule::atomic &&
         static_cast<Order>(inst.immediates.back()) != Order::relaxed;
}

void require_support(const Module& module, const Inst& inst, const MslTarget& target) {
  const auto refuse = [&](const std::string& what) {
    fail_at(module, inst, ErrorCode::unsupported, what);
  };
  if (inst.op == Op::constant) return;  // Its user has the line.
  for (const Values* values : {&inst.operands, &inst.results}) {
    for (const ValueId value : *values) {
      if (module.type(value).scalar != DType::f64) continue;
      refuse(text("{} uses f64, which Metal does not have", info(inst.op).name));
    }
  }
  if (info(inst.op).rule == Rule::atomic && size_of(module.type(inst.result()).scalar) == 8) {
    refuse("Metal has no 64-bit atomics that give the old value");
  }
  if (inst.op == Op::barrier && inst.immediate<Scope>(0) == Scope::device) {
    refuse("a barrier in Metal cannot wait for more than its workgroup");
  }
  if (!target.fences && (is_ordered_atomic(inst) || orders_across_groups(inst))) {
    refuse(text("{} needs the fences of MSL 3.2: an Apple GPU, and macOS 15 or iOS 18",
                inst.op == Op::barrier ? "an order between workgroups"
                                       : "an atomic that orders other memory"));
  }
}

/// Metal promises no relation between SIMD-groups and threads' positions, so the dialect derives
/// the one from the other, which takes a workgroup of one dimension.
void settle_subgroups(Module& module, const MslTarget& target) {
  const bool used = any_inst(module.body, [](const Inst& inst) {
    const Rule rule = info(inst.op).rule;
    return rule == Rule::subgroup || rule == Rule::cooperative ||
           (inst.op == Op::barrier && inst.immediate<Scope>(1) == Scope::subgroup);
  });
  if (used) passes::require_subgroup_size(module, msl_subgroup_size);
  if (used && !target.simd_groups) passes::emulate_subgroups(module, msl_subgroup_size);
  module.subgroup_size = used && target.simd_groups ? msl_subgroup_size : 0;
  if (module.subgroup_size != 0) passes::flatten_group(module);
}

}  // namespace

bool orders(const Inst& barrier, Space space) {
  return (barrier.immediate(3) >> static_cast<unsigned>(space) & 1) != 0;
}

bool orders_across_groups(const Inst& inst) {
  if (inst.op == Op::barrier) {
    return inst.immediate<Scope>(1) == Scope::device && orders(inst, Space::global);
  }
  return is_ordered_atomic(inst) &&
         inst.immediate<Scope>(inst.immediates.size() - 2) == Scope::device;
}

void legalize_for_msl(Module& module, const MslTarget& target) {
  for_each_inst(module.body, [&](const Inst& inst) { require_support(module, inst, target); });
  settle_subgroups(module, target);
  passes::narrow_global_id(module);
  passes::promote_variables(module);

  passes::widen_half_arithmetic(module);
  lower_to_simd_functions(module);
  if (!target.bfloat) passes::lower_half_to_bits(module, DType::bf16);
  passes::lower_bit_operations(module);
  passes::guard_arithmetic(module);
  passes::simplify(module);
  // With fast math off, the compiler contracts only within a statement.
  passes::fuse_multiply_add(module);
  // MSL promises 4 ulp of exp, log, sin and cos, but only 5 of tanh and 16 of pow.
  passes::expand_math(
      module, [](Op op, DType) { return op == Op::pow || op == Op::tanh || op == Op::remainder; });
  passes::tighten_arithmetic(module);
  passes::lower_float_atomics(
      module, [&](Space space, DType) { return target.float_atomics && space == Space::global; });
  passes::simplify(module);
  verify(module);
}

}  // namespace wavekiln::emit
