// Repeats a walk until nothing changes.
#include "passes/divergence.h"

#include <algorithm>
#include <span>

namespace wavekiln::passes {
namespace {

using namespace ir;

class Analysis {
 public:
  explicit Analysis(const VaryingRule& results_vary) : results_vary_(results_vary) {}

  Divergence run(const Module& module) {
    do {
      changed_ = false;
      visit(module.body);
    } while (changed_);
    return {std::move(facts_), std::move(varies_)};
  }

 private:
  void raise(bool& fact, bool holds = true) {
    if (holds && !fact) fact = changed_ = true;
  }

  [[nodiscard]] bool any_varies(std::span<const ValueId> values) const {
    return std::ranges::any_of(values, [&](ValueId value) { return varies_.get(value); });
  }

  void visit(const Region& region) {
    for (const Inst& inst : region.body) {
      if (!inst.regions.empty()) {
        visit_construct(inst);
      } else if (info(inst.op).effect == Effect::terminator) {
        visit_jump(inst);
      } else {
        for (const ValueId result : inst.results) {
          raise(varies_[result], results_vary_(inst, any_varies(inst.operands)));
        }
      }
    }
  }

  void visit_construct(const Inst& inst) {
    ConstructFlow& facts = facts_[inst.label];
    const Values& params = inst.regions[0].params;
    const std::size_t initial = inst.op == Op::for_ ? params.size() - 1 : params.size();
    const std::span<const ValueId> operands = inst.operands;
    raise(facts.divergent, any_varies(operands.first(operands.size() - initial)));
    flow(operands.last(initial), params);

    open_.push_back(&inst);
    for (const Region& region : inst.regions) visit(region);
    open_.pop_back();

    if (inst.op == Op::for_) flow(std::span(params).subspan(1), inst.results);
    for (const Values* values : {&params, &inst.results}) {
      for (const ValueId value : *values) raise(varies_[value], facts.divergent);
    }
    if (!open_.empty()) {
      raise(facts_[open_.back()->label].divergent, facts.loses_threads());
    }
  }

  void visit_jump(const Inst& jump) {
    for (auto outer = open_.rbegin(); outer != open_.rend(); ++outer) {
      const Inst& construct = **outer;
      if (construct.label == jump.label) {
        raise(facts_[jump.label].left_early, jump.op == Op::exit && outer != open_.rbegin());
        flow(jump.operands, jump.op == Op::exit ? construct.results : construct.regions[0].params);
        return;
      }
      raise(facts_[construct.label].passed);
    }
  }

  /// `from` is assigned to the end of `to`, which may start with a loop's index.
  void flow(std::span<const ValueId> from, std::span<const ValueId> to) {
    to = to.last(from.size());
    for (std::size_t i = 0; i < from.size(); ++i) raise(varies_[to[i]], varies_.get(from[i]));
  }

  const VaryingRule& results_vary_;
  ValueMap<bool> varies_;
  std::map<Label, ConstructFlow> facts_;
  std::vector<const Inst*> open_;
  bool changed_ = false;
};

}  // namespace

Divergence find_divergence(const Module& module, const VaryingRule& results_vary) {
  return Analysis(results_vary).run(module);
}

bool is_per_thread(Builtin which) {
  return which != Builtin::group_id && which != Builtin::group_count;
}

}  // namespace wavekiln::passes
