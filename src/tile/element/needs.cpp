// A walk from the wanted elements back to where they come from.
#include "tile/element/needs.h"

#include <algorithm>

namespace wavekiln::tile::element {

using namespace ir;

Values carried_params(const Inst& construct) {
  if (construct.op != Op::for_ && construct.op != Op::loop) return {};
  const Values& params = construct.regions[0].params;
  return {params.begin() + (construct.op == Op::for_ ? 1 : 0), params.end()};
}

Values initial_values(const Inst& construct) {
  return {construct.operands.end() - std::ssize(carried_params(construct)),
          construct.operands.end()};
}

TileFlow::TileFlow(const Module& module, const Region& body, ValueId zero)
    : module_(module), zero_(zero) {
  survey(body, nullptr);
}

void TileFlow::survey(const Region& region, const Inst* home) {
  const auto flows = [&](const Values& from, const Values& to) {
    for (std::size_t i = 0; i < to.size(); ++i) sources_[to[i]].push_back(from[i]);
  };
  for (const ValueId param : region.params) homes_[param] = home;
  for (const Inst& inst : region.body) {
    for (const ValueId result : inst.results) {
      definitions_[result] = &inst;
      homes_[result] = home;
    }
    if (inst.op == Op::exit) flows(inst.operands, constructs_.at(inst.label)->results);
    if (inst.op == Op::next) flows(inst.operands, carried_params(*constructs_.at(inst.label)));
    if (inst.regions.empty() || inst.op == Op::tile_map) continue;
    constructs_[inst.label] = &inst;
    flows(initial_values(inst), carried_params(inst));
    if (inst.op == Op::for_) flows(carried_params(inst), inst.results);
    for (const Region& inner : inst.regions) survey(inner, &inst);
  }
}

Element TileFlow::at(ValueId tile, ValueId row, ValueId col) const {
  const Type& type = module_.type(tile);
  return {tile, type.rows == 1 ? zero_ : row, type.cols == 1 ? zero_ : col};
}

Elements TileFlow::inputs(const Element& element, ValueId step) const {
  const auto [tile, row, col] = element;
  const Inst& inst = *definition(tile);
  const Values& from = inst.operands;
  switch (inst.op) {
    case Op::tile_transpose: return {at(from[0], /*row=*/col, /*col=*/row)};
    case Op::tile_reduce:
      return {inst.immediate(1) == 0 ? at(from[0], step, col) : at(from[0], row, step)};
    case Op::tile_mma:
      return {at(from[0], row, step), at(from[1], step, col), at(from[2], row, col)};
    case Op::tile_map: {
      Elements each;
      for (const ValueId operand : from) each.push_back(at(operand, row, col));
      return each;
    }
    default: return {};
  }
}

Needs TileFlow::needs(Elements wanted, const Inst* construct) const {
  // What is made within these is not there yet in front of the new code.
  std::set<const Inst*> entered;
  const auto enter = [&](const Inst& outer) {
    entered.insert(&outer);
    for (const Region& region : outer.regions)
      for_each_inst(region, [&](const Inst& inst) { entered.insert(&inst); });
  };
  if (construct != nullptr) enter(*construct);

  Needs found;
  std::set<Element> seen;
  while (!wanted.empty()) {
    const Element element = wanted.back();
    wanted.pop_back();
    if (!seen.insert(element).second) continue;
    const Inst* const source = definition(element.tile);
    const Inst* const home = homes_.get(element.tile);
    if (construct != nullptr && (source != nullptr ? source : home) == construct) {
      found.carried.push_back(element);
    } else if (!entered.contains(home) && !element.varies()) {
      found.before.push_back(element);
      continue;
    } else if (!entered.contains(home) && source == nullptr) {
      continue;  // A loop around the new code carries it.
    }
    const Values sources = sources_.get(element.tile);
    if (source != nullptr && !sources.empty()) enter(*source);
    for (const ValueId tile : sources) wanted.push_back({tile, element.row, element.col});
    if (source != nullptr) std::ranges::copy(inputs(element, varying), std::back_inserter(wanted));
  }
  return found;
}

}  // namespace wavekiln::tile::element
