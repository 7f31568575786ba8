// Works from the inside out, so a loop's test rises through the branches and scopes around it.
#include "passes/flatten_control.h"

#include <algorithm>
#include <utility>

#include "ir/rewrite.h"
#include "ir/search.h"
#include "passes/cost.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

/// Instructions and selects that together cost less than a branch.
constexpr std::size_t most_speculated = 6;

bool exits(const Inst& inst, Label label) { return inst.op == Op::exit && inst.label == label; }

/// Hands the first `count` instructions of `region` to the builder.
void move_out(Builder& builder, Region& region, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) builder.append(std::move(region.body[i]));
  region.body.erase(region.body.begin(), region.body.begin() + static_cast<std::ptrdiff_t>(count));
}

bool is_worth_selecting(const Inst& branch) {
  std::size_t cost = branch.results.size();
  for (const Region& arm : branch.regions) {
    cost += arm.body.size() - 1;
    const auto is_cheap = [](const Inst& inst) {
      return is_elementwise(inst.op) && !is_slow(inst.op);
    };
    if (!exits(arm.body.back(), branch.label) ||
        !std::all_of(arm.body.begin(), arm.body.end() - 1, is_cheap)) {
      return false;
    }
  }
  return cost <= most_speculated;
}

Values select_results(Builder& builder, Inst& branch) {
  for (Region& arm : branch.regions) move_out(builder, arm, arm.body.size() - 1);
  Values results;
  for (std::size_t i = 0; i < branch.results.size(); ++i) {
    results.push_back(builder.select(branch.operands[0], branch.regions[0].body[0].operands[i],
                                     branch.regions[1].body[0].operands[i]));
  }
  return results;
}

/// `branch` has one exit. If that ends an arm, the arm's code may as well follow the branch.
Replacement move_arm_behind(Builder& builder, Inst& branch) {
  const auto arm = std::ranges::find_if(branch.regions, [&](const Region& region) {
    return exits(region.body.back(), branch.label);
  });
  if (arm == branch.regions.end()) return std::nullopt;
  Region moved =
      std::exchange(*arm, builder.region({}, [&](const Values&) { builder.exit(branch.label); }));
  builder.construct(Op::if_, branch.label, branch.operands, {}, std::move(branch.regions));
  move_out(builder, moved, moved.body.size() - 1);
  return moved.body[0].operands;
}

void shrink_scope(Builder& builder, Inst& scope) {
  Region& body = scope.regions[0];
  const auto first = std::find_if(body.body.begin(), body.body.end() - 1, [&](const Inst& inst) {
    return any_within(inst, [&](const Inst& inner) { return exits(inner, scope.label); });
  });
  move_out(builder, body, static_cast<std::size_t>(first - body.body.begin()));
}

}  // namespace

void flatten_control(Module& module) {
  std::map<Label, std::size_t> exit_counts;
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (inst.op == Op::exit) ++exit_counts[inst.label];
    if (inst.op == Op::scope) shrink_scope(builder, inst);
    if (inst.op != Op::if_) return std::nullopt;
    if (is_worth_selecting(inst)) return select_results(builder, inst);
    return exit_counts[inst.label] == 1 ? move_arm_behind(builder, inst) : std::nullopt;
  });
}

}  // namespace wavekiln::passes
