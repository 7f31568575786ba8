// Works back from the end of a loop's body, each `if` taking in all that follows it.
#include "passes/nest_trip_ends.h"

#include <algorithm>
#include <iterator>

#include "ir/search.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

/// Of the `if`s in one body. Each nests the rest of it one level deeper.
constexpr int most_nested = 4;

bool is_jump(const Inst& inst, Op op, Label label) { return inst.op == op && inst.label == label; }

/// The side of `branch` that goes on to the code after it, if the other only ends the trip.
Region* side_going_on(Inst& branch, Label loop) {
  if (branch.op != Op::if_ || !branch.results.empty()) return nullptr;
  for (const std::size_t side : {0U, 1U}) {
    if (!is_jump(branch.regions[side].body.back(), Op::exit, branch.label) ||
        !is_jump(branch.regions[1 - side].body.back(), Op::next, loop)) {
      continue;
    }
    const auto exits = std::ranges::count(jumps_of(branch), branch.label, &Inst::label);
    return exits == 1 ? &branch.regions[side] : nullptr;
  }
  return nullptr;
}

void nest_in_loop(Module& module, Inst& loop) {
  std::vector<Inst>& body = loop.regions[0].body;
  if (!is_jump(body.back(), Op::next, loop.label)) return;
  int nested = 0;
  for (std::size_t i = body.size(); i-- > 0 && nested < most_nested;) {
    Region* const going_on = side_going_on(body[i], loop.label);
    if (going_on == nullptr) continue;
    ++nested;
    Inst end = body.back();
    going_on->body.pop_back();
    const auto rest = body.begin() + static_cast<std::ptrdiff_t>(i) + 1;
    std::move(rest, body.end(), std::back_inserter(going_on->body));
    body.erase(rest, body.end());
    Inst& branch = body.back();
    for (Region& side : branch.regions) {
      side.body.back().op = Op::exit;
      side.body.back().label = branch.label;
    }
    for (ValueId& carried : end.operands) carried = module.new_value(module.type_id(carried));
    branch.results = end.operands;
    body.push_back(std::move(end));
  }
}

void nest_in(Module& module, Region& region) {
  for (Inst& inst : region.body) {
    for (Region& inner : inst.regions) nest_in(module, inner);
    if (inst.op == Op::for_ || inst.op == Op::loop) nest_in_loop(module, inst);
  }
}

}  // namespace

void nest_trip_ends(Module& module) { nest_in(module, module.body); }

}  // namespace wavekiln::passes
