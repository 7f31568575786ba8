// A load moves if its place is pure arithmetic on the loop's index and on values from outside.
#include "tile/generic/prefetch.h"

#include <algorithm>

#include "ir/rewrite.h"

namespace wavekiln::tile {
namespace {

using namespace ir;

/// The loads that can move, with the arithmetic before them, in order.
std::vector<Inst> movable_code(const Module& module, const Region& body,
                               const ValueMap<bool>& left_alone) {
  ValueMap<bool> fixed;  // Tied to this trip.
  for (std::size_t i = 1; i < body.params.size(); ++i) fixed[body.params[i]] = true;
  std::vector<Inst> movable;
  for (const Inst& inst : body.body) {
    const bool loads = inst.op == Op::tile_load && module.matrix(inst.operands[0]).read_only &&
                       !left_alone.get(inst.result());
    const bool free = std::ranges::none_of(inst.operands, [&](ValueId v) { return fixed.get(v); });
    if (free && (loads || is_elementwise(inst.op))) {
      movable.push_back(inst);
    } else {
      for (const ValueId result : inst.results) fixed[result] = true;
    }
  }
  return movable;
}

/// Builds the loads for the trip at `index`, and gives their tiles.
Values load_for(Builder& builder, const std::vector<Inst>& code, ValueId loop_index,
                ValueId index) {
  Cloner cloner;
  cloner.bind(loop_index, index);
  Values tiles;
  for (const Inst& inst : code) {
    cloner.copy(builder, inst);
    if (inst.op == Op::tile_load) tiles.push_back(cloner(inst.result()));
  }
  return tiles;
}

void prefetch(Builder& builder, Inst& loop, const ValueMap<bool>& left_alone) {
  Region& body = loop.regions[0];
  const std::vector<Inst> code = movable_code(builder.module(), body, left_alone);
  const ValueId index = body.params[0];
  for (const ValueId tile : load_for(builder, code, index, loop.operands[0])) {
    loop.operands.push_back(tile);
    loop.results.push_back(builder.module().new_value(builder.type_id(tile)));
  }
  // What a load gave is now carried in from the trip before.
  for (const Inst& inst : code) {
    if (inst.op != Op::tile_load) continue;
    body.params.push_back(inst.result());
    std::erase_if(body.body, [&](const Inst& other) { return other.results == inst.results; });
  }
  Values ahead;
  const Region head = builder.region({}, [&](const Values&) {
    // The last trip loads its own tiles again, which are in the cache; the next ones are not.
    const ValueId following = builder.add(index, loop.operands[2]);
    const ValueId goes_on = builder.less(following, loop.operands[1]);
    ahead = load_for(builder, code, index, builder.select(goes_on, following, index));
  });
  for_each_inst(body, [&](Inst& inst) {
    if (inst.label == loop.label)
      inst.operands.insert(inst.operands.end(), ahead.begin(), ahead.end());
  });
  body.body.insert(body.body.begin(), head.body.begin(), head.body.end());
}

}  // namespace

void prefetch_loads(Module& module, const ValueMap<bool>& left_alone) {
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (inst.op == Op::for_ && inst.immediate(0) != 0) prefetch(builder, inst, left_alone);
    return std::nullopt;
  });
}

}  // namespace wavekiln::tile
