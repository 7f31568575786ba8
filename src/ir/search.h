// Asks whether code holds an instruction of some kind, at any depth.
#pragma once

#include <algorithm>
#include <set>

#include "ir/module.h"

namespace wavekiln::ir {

template <class Predicate>
bool any_inst(const Region& region, const Predicate& holds);

/// Whether `holds` for `outer` or for any instruction inside it.
template <class Predicate>
bool any_within(const Inst& outer, const Predicate& holds) {
  return holds(outer) || std::ranges::any_of(outer.regions, [&](const Region& inner) {
           return any_inst(inner, holds);
         });
}

template <class Predicate>
bool any_inst(const Region& region, const Predicate& holds) {
  return std::ranges::any_of(region.body,
                             [&](const Inst& inst) { return any_within(inst, holds); });
}

inline bool has_op(const Region& region, Op op) {
  return any_inst(region, [op](const Inst& inst) { return inst.op == op; });
}

/// Whether an `exit` names the construct with this label.
inline bool has_exit(const Region& region, Label label) {
  return any_inst(region,
                  [label](const Inst& inst) { return inst.op == Op::exit && inst.label == label; });
}

/// The jumps in `construct` that name it or a construct around it, and its returns.
inline std::vector<const Inst*> jumps_of(const Inst& construct) {
  std::set<Label> inner;
  std::vector<const Inst*> jumps;
  for (const Region& region : construct.regions) {
    for_each_inst(region, [&](const Inst& inst) {
      if (!inst.regions.empty()) inner.insert(inst.label);
      if (info(inst.op).effect == Effect::terminator && !inner.contains(inst.label))
        jumps.push_back(&inst);
    });
  }
  return jumps;
}

/// Whether a thread that reaches `outer` may not come out at its end.
inline bool jumps_out(const Inst& outer) {
  return info(outer.op).effect == Effect::terminator ||
         std::ranges::any_of(jumps_of(outer),
                             [&](const Inst* jump) { return jump->label != outer.label; });
}

}  // namespace wavekiln::ir
