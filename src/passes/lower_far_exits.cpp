// Works from the inside out, so a jump that escapes a construct is only ever nested in its `if`s.
#include "passes/lower_far_exits.h"

#include <algorithm>
#include <map>
#include <utility>

#include "ir/rewrite.h"
#include "ir/search.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

bool is_jump(const Inst& inst) { return inst.op == Op::exit || inst.op == Op::next; }

bool is_left_from_deeper(const Inst& branch) {
  return std::ranges::any_of(branch.regions, [&](const Region& region) {
    return any_inst(region, [&](const Inst& inst) {
      return is_jump(inst) && inst.label == branch.label && &inst != &region.body.back();
    });
  });
}

/// Turns `branch` into a scope, with its label and results, that holds the `if`.
void wrap_in_scope(Builder& builder, Inst& branch) {
  const Label inner = builder.module().new_label();
  for (Region& region : branch.regions) {
    if (Inst& last = region.body.back(); last.label == branch.label) last.label = inner;
  }
  Region body = builder.region({}, [&](const Values&) {
    builder.exit(branch.label, builder.construct(Op::if_, inner, std::exchange(branch.operands, {}),
                                                 builder.types_of(branch.results),
                                                 std::exchange(branch.regions, {})));
  });
  branch.op = Op::scope;
  branch.regions.push_back(std::move(body));
}

/// Makes the jumps that escape one construct leave it instead, and resume behind it.
class Relay {
 public:
  Relay(Builder& builder, Inst& construct) : builder_(builder), construct_(construct) {}

  void run() {
    for (Region& region : construct_.regions) divert(region, construct_.label);
    builder_.append(std::move(construct_));
    for (const auto& entry : pending_) resume(entry.first, entry.second);
  }

 private:
  using Destination = std::pair<Op, Label>;
  struct Pending {
    ValueId taken = no_value;
    Values arguments;
  };

  void divert(Region& region, Label owner) {
    for (Inst& inst : region.body) {
      if (inst.op != Op::if_) continue;
      for (Region& inner : inst.regions) divert(inner, inst.label);
    }
    const Inst& last = region.body.back();
    if (!is_jump(last) || last.label == owner || last.label == construct_.label) return;

    const Inst jump = std::move(region.body.back());
    region.body.pop_back();
    const Pending& pending = pending_for(jump);
    Builder here(builder_.module(), region);
    here.line = jump.line;
    here.store(pending.taken, here.boolean(true));
    for (std::size_t i = 0; i < jump.operands.size(); ++i) {
      here.store(pending.arguments[i], jump.operands[i]);
    }
    Values unused;
    for (const ValueId result : construct_.results) {
      unused.push_back(here.constant_bits(here.type_id(result), 0));
    }
    here.exit(construct_.label, std::move(unused));
  }

  const Pending& pending_for(const Inst& jump) {
    Pending& pending = pending_[{jump.op, jump.label}];
    if (pending.taken != no_value) return pending;
    pending.taken = builder_.variable(Space::thread, bool_type);
    builder_.store(pending.taken, builder_.boolean(false));
    for (const ValueId operand : jump.operands) {
      pending.arguments.push_back(builder_.variable(Space::thread, builder_.type_id(operand)));
    }
    return pending;
  }

  void resume(const Destination& destination, const Pending& pending) {
    builder_.if_then(builder_.load(pending.taken), [&] {
      Values values;
      for (const ValueId argument : pending.arguments) values.push_back(builder_.load(argument));
      builder_.append({destination.first, destination.second, builder_.line, std::move(values)});
    });
  }

  Builder& builder_;
  Inst& construct_;
  std::map<Destination, Pending> pending_;
};

}  // namespace

void lower_far_exits(Module& module) {
  replace_instructions(module, [](Builder& builder, Inst& inst) -> Replacement {
    if (inst.op == Op::if_ && is_left_from_deeper(inst)) wrap_in_scope(builder, inst);
    if (inst.regions.empty() || inst.op == Op::if_) return std::nullopt;
    Relay(builder, inst).run();
    return Values{};
  });
}

}  // namespace wavekiln::passes
