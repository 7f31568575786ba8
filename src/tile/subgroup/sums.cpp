// A sum qualifies if each of its values has one use, which leads to the next.
#include "tile/subgroup/sums.h"

#include <algorithm>

#include "ir/rewrite.h"
#include "ir/search.h"

namespace wavekiln::tile {
namespace {

using namespace ir;

/// Of a `for`, ahead of what it carries.
constexpr std::size_t bounds = 3;

class Chains {
 public:
  Chains(const Module& module, const std::function<bool(const Inst&)>& fits) : fits_(fits) {
    for_each_inst(module.body, [&](const Inst& inst) {
      for (std::size_t i = 0; i < inst.operands.size(); ++i) {
        uses_[inst.operands[i]].push_back({&inst, i});
      }
    });
  }

  /// The values of the sum that `loop` carries in that place; none if it does more than add to it.
  Values through(const Inst& loop, std::size_t place) {
    if (loop.op != Op::for_ || !runs_straight(loop)) return {};
    Values chain{loop.regions[0].params[1 + place]};
    while (uses_[chain.back()].size() == 1) {
      const auto [user, index] = uses_[chain.back()][0];
      if (user == &loop.regions[0].body.back()) {
        if (index != place || chain.size() == 1) return {};
        chain.push_back(loop.results[place]);
        return chain;
      }
      if (user->op == Op::tile_mma && index == 2 && fits_(*user)) {
        chain.push_back(user->result());
        continue;
      }
      const Values inner = index >= bounds ? through(*user, index - bounds) : Values{};
      if (inner.empty()) return {};
      chain.insert(chain.end(), inner.begin(), inner.end());
    }
    return {};
  }

 private:
  const std::function<bool(const Inst&)>& fits_;
  ValueMap<std::vector<std::pair<const Inst*, std::size_t>>> uses_;
};

ValueId added(Builder& b, ValueId x, ValueId y) {
  const Label label = b.module().new_label();
  const TypeId scalar = scalar_type(b.type(x).scalar);
  std::vector<Region> body;
  body.push_back(b.region(std::array{scalar, scalar},
                          [&](const Values& pair) { b.exit(label, {b.op(Op::add, pair)}); }));
  return b.construct(Op::tile_map, label, {x, y}, b.types_of({x}), std::move(body))[0];
}

}  // namespace

bool runs_straight(const Inst& loop) {
  const Inst& last = loop.regions[0].body.back();
  return last.op == Op::next && last.label == loop.label && jumps_of(loop).size() == 1;
}

ValueMap<bool> isolate_sums(Module& module, const std::function<bool(const Inst&)>& fits) {
  ValueMap<bool> held;
  ValueMap<bool> outermost;
  ValueMap<bool> zero;
  Chains chains(module, fits);
  for_each_inst(module.body, [&](const Inst& inst) {
    if (inst.op == Op::constant) zero[inst.result()] = inst.immediates[0] == 0;
    if (inst.op == Op::tile_full) zero[inst.result()] = zero.get(inst.operands[0]);
    for (std::size_t place = 0; inst.op == Op::for_ && place < inst.results.size(); ++place) {
      const Values chain = chains.through(inst, place);
      if (!chain.empty() && !held.get(chain[0])) outermost[chain.back()] = true;
      for (const ValueId value : chain) held[value] = true;
    }
  });

  replace_instructions(module, [&](Builder& b, Inst& inst) -> Replacement {
    if (inst.op != Op::for_) return std::nullopt;
    Values results = inst.results;
    Values firsts(results.size(), no_value);
    for (std::size_t place = 0; place < results.size(); ++place) {
      ValueId& first = inst.operands[bounds + place];
      if (!outermost.get(results[place])) continue;
      if (!zero.get(first)) firsts[place] = first;
      const ValueId nothing = b.constant_bits(scalar_type(b.type(first).scalar), 0);
      first = b.emit(Op::tile_full, b.type_id(first), {nothing});
      held[first] = true;
    }
    b.append(Inst(inst));
    for (std::size_t place = 0; place < results.size(); ++place) {
      if (firsts[place] != no_value) results[place] = added(b, results[place], firsts[place]);
    }
    return results;
  });
  return held;
}

}  // namespace wavekiln::tile
