// The scope takes the switch's label, so the cases' code stays as it is.
#include "passes/lower_switches.h"

#include "ir/rewrite.h"
#include "ir/search.h"

namespace wavekiln::passes {

using namespace ir;

void lower_convergent_switches(Module& module) {
  replace_instructions(module, [](Builder& b, Inst& inst) -> Replacement {
    const auto converges = [](const Inst& it) { return info(it.op).effect == Effect::convergent; };
    if (inst.op != Op::switch_ || !any_inst(inst.regions.back(), converges)) return std::nullopt;
    const auto append_case = [&](std::size_t index) {
      for (Inst& inner : inst.regions[index].body) b.append(std::move(inner));
    };
    std::vector<Region> regions;
    regions.push_back(b.region({}, [&](const Values&) {
      for (std::size_t i = 0; i < inst.immediates.size(); ++i) {
        b.if_then(b.with_constant(Op::equal, inst.operands[0], inst.immediate(i)),
                  [&] { append_case(i); });
      }
      append_case(inst.immediates.size());
    }));
    return b.construct(Op::scope, inst.label, {}, b.types_of(inst.results), std::move(regions));
  });
}

}  // namespace wavekiln::passes
