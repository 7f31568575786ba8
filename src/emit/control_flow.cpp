// The divergence within a subgroup, and where its lanes are asked for.
#include "emit/control_flow.h"

#include "ir/rewrite.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

/// `local_index` over a multiple of the subgroup's size is the same in all its lanes.
bool numbers_subgroups(const Module& module, const ValueMap<const Inst*>& definitions,
                       const Inst& inst) {
  const bool shifts = inst.op == Op::shift_right;
  if ((inst.op != Op::divide && !shifts) || module.subgroup_size == 0) return false;
  const Inst* index = definitions.get(inst.operands[0]);
  const Inst* divisor = definitions.get(inst.operands[1]);
  return index != nullptr && divisor != nullptr && index->op == Op::builtin &&
         index->immediate<Builtin>(0) == Builtin::local_index && divisor->op == Op::constant &&
         (shifts ? 1U << divisor->immediate(0) % 32 : divisor->immediate(0)) %
                 module.subgroup_size ==
             0;
}

bool mark_subgroup_uses(const Region& region, std::map<Label, ConstructFacts>& facts) {
  bool uses = false;
  for (const Inst& inst : region.body) {
    uses |= info(inst.op).rule == Rule::subgroup ||
            (inst.op == Op::barrier && inst.immediate<Scope>(0) == Scope::subgroup);
    for (const Region& inner : inst.regions) {
      if (mark_subgroup_uses(inner, facts)) uses = facts[inst.label].uses_subgroup = true;
    }
  }
  return uses;
}

}  // namespace

std::map<Label, ConstructFacts> analyse_control_flow(const Module& module) {
  const ValueMap<const Inst*> definitions = find_definitions(module);
  const auto varies_in_subgroup = [&](const Inst& inst, bool operands_vary) {
    if (inst.op == Op::builtin) return passes::is_per_thread(inst.immediate<Builtin>(0));
    if (inst.op == Op::subgroup_reduce || inst.op == Op::subgroup_ballot) return false;
    if (info(inst.op).effect != Effect::pure) return true;
    return operands_vary && !numbers_subgroups(module, definitions, inst);
  };
  const passes::Divergence divergence = passes::find_divergence(module, varies_in_subgroup);
  std::map<Label, ConstructFacts> facts;
  for (const auto& [label, flow] : divergence.constructs) facts[label] = {flow};
  facts[no_label].uses_subgroup = mark_subgroup_uses(module.body, facts);
  return facts;
}

}  // namespace wavekiln::emit
