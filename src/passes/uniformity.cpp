// The rules for values, and a walk that follows whether threads have parted.
#include "passes/uniformity.h"

#include <algorithm>

namespace wavekiln::passes {
namespace {

using namespace ir;

/// The loads that give every thread the same value, if their pointer is the same.
class Loads {
 public:
  explicit Loads(const Module& module) : module_(module) {
    for (const Param& param : module.params) read_only_[param.value] = param.read_only;
    for_each_inst(module.body, [&](const Inst& inst) {
      if (inst.op == Op::element || inst.op == Op::member) {
        roots_[inst.result()] = root(inst.operands[0]);
      }
      if (info(inst.op).rule == Rule::atomic) atomic_[root(inst.operands[0])] = true;
    });
    find_after_barriers(module.body);
  }

  [[nodiscard]] bool is_read_only(const Inst& load) const {
    return read_only_.get(root(load.operands[0]));
  }

  std::set<ValueId> after_barriers;

 private:
  [[nodiscard]] ValueId root(ValueId pointer) const {
    return roots_.get(pointer) == no_value ? pointer : roots_.get(pointer);
  }

  [[nodiscard]] bool reads_shared_word(const Inst& inst) const {
    if (inst.op != Op::load || module_.type_id(inst.result()) != u32_type) return false;
    const ValueId variable = root(inst.operands[0]);
    const Type& pointer = module_.type(variable);
    return pointer.space == Space::shared && module_.types.size_of(pointer.element) == 4 &&
           !atomic_.get(variable);
  }

  void find_after_barriers(const Region& region) {
    bool met = false;
    for (const Inst& inst : region.body) {
      if (info(inst.op).effect == Effect::pure) continue;
      if (met && reads_shared_word(inst)) after_barriers.insert(inst.result());
      met = inst.op == Op::barrier && inst.immediate<Scope>(0) == Scope::workgroup;
      for (const Region& inner : inst.regions) find_after_barriers(inner);
    }
  }

  const Module& module_;
  ValueMap<ValueId> roots_;
  ValueMap<bool> read_only_;
  ValueMap<bool> atomic_;
};

}  // namespace

Uniformity::Uniformity(const Module& module, MeetingRule is_meeting)
    : is_meeting_(std::move(is_meeting)), value_count_(module.value_count()) {
  const Loads loads(module);
  divergence_ = find_divergence(module, [&](const Inst& inst, bool operands_vary) {
    if (inst.op == Op::builtin) return is_per_thread(inst.immediate<Builtin>(0));
    if (inst.op == Op::load) {
      return operands_vary ||
             !(loads.is_read_only(inst) || loads.after_barriers.contains(inst.result()));
    }
    return operands_vary || (info(inst.op).effect != Effect::pure && inst.op != Op::variable);
  });
  uniform_loads_ = loads.after_barriers;
  std::erase_if(uniform_loads_, [&](ValueId value) { return !is_uniform(value); });
  kernel_misses_ = survey(module.body, false);
}

/// Gives whether a meeting in `region` may be missed.
bool Uniformity::survey(const Region& region, bool parted) {
  bool misses = false;
  for (const Inst& inst : region.body) {
    for (const Region& inner : inst.regions) {
      const ConstructFlow& facts = flow(inst);
      // A branch that is left early, or a scope, may be printed as a loop, and what parts the
      // threads anywhere in a loop does so from its start.
      const bool branches = (inst.op == Op::if_ || inst.op == Op::switch_) && !facts.left_early;
      if (survey(inner, branches ? !is_uniform(inst.operands[0]) : facts.divergent)) {
        missing_.insert(inst.label);
      }
      if (std::ranges::any_of(inner.body, [&](const Inst& it) { return meets(it); })) {
        meeting_.insert(inst.label);
      }
    }
    misses |= misses_meeting(inst) || (parted && meets(inst));
    parted |= !inst.regions.empty() && flow(inst).loses_threads();
  }
  return misses;
}

bool Uniformity::is_uniform(ValueId value) const {
  return static_cast<std::size_t>(value) < value_count_ && !divergence_.varies.get(value);
}

const ConstructFlow& Uniformity::flow(const Inst& construct) const {
  return divergence_.constructs.at(construct.label);
}

bool Uniformity::meets(const Inst& inst) const {
  return inst.regions.empty() ? is_meeting_(inst) : meeting_.contains(inst.label);
}

bool Uniformity::misses_meeting(const Inst& inst) const {
  return !inst.regions.empty() && missing_.contains(inst.label);
}

}  // namespace wavekiln::passes
