// A place that only goes up is inside in all trips if it is in the first and the last.
#include "tile/subgroup/trips.h"

#include <algorithm>

namespace wavekiln::tile {
namespace {

using namespace ir;

std::vector<Inst> steady_code(const Region& body) {
  enum class Motion : std::uint8_t { none, with_index, other };
  ValueMap<Motion> motions;
  for (const ValueId param : body.params) motions[param] = Motion::other;
  motions[body.params[0]] = Motion::with_index;
  std::vector<Inst> code;
  for (const Inst& inst : body.body) {
    const auto count = [&](Motion motion) {
      return std::ranges::count(inst.operands, motion, [&](ValueId v) { return motions.get(v); });
    };
    const auto moving = count(Motion::with_index);
    const bool steady =
        count(Motion::other) == 0 &&
        (inst.op == Op::tile_load || inst.op == Op::constant ||
         (inst.op == Op::add && moving == 1) || (is_elementwise(inst.op) && moving == 0));
    if (steady) code.push_back(inst);
    const Motion motion = moving == 0 ? Motion::none : Motion::with_index;
    for (const ValueId result : inst.results) motions[result] = steady ? motion : Motion::other;
  }
  return code;
}

}  // namespace

Trips::Trips(Builder& builder, const Cloner& scalars, const Inst& loop)
    : builder_(builder),
      scalars_(scalars),
      index_(loop.regions[0].params[0]),
      begin_(scalars(loop.operands[0])),
      step_(builder.bitcast(scalars(loop.operands[2]), DType::u32)),
      steady_(steady_code(loop.regions[0])) {
  Builder& b = builder;
  const ValueId end = scalars(loop.operands[1]);
  const ValueId span = b.bitcast(b.subtract(end, begin_), DType::u32);
  const ValueId more = b.op(Op::divide, {b.with_constant(Op::subtract, span, 1), step_});
  count_ = b.select(b.less(begin_, end), b.with_constant(Op::add, more, 1), b.u32(0));
}

ValueId Trips::index(ValueId trip) const {
  Builder& b = builder_;
  return b.add(begin_, b.bitcast(b.multiply(trip, step_), b.type(begin_).scalar));
}

bool Trips::is_steady(ValueId tile) const {
  return std::ranges::any_of(steady_, [&](const Inst& inst) { return inst.result() == tile; });
}

ValueId Trips::inside_until(const Values& tiles, ValueId last_trip) const {
  Builder& b = builder_;
  std::array ends{scalars_, scalars_};
  ends[0].bind(index_, begin_);
  ends[1].bind(index_, index(last_trip));
  ValueId inside = b.less(last_trip, count_);
  for (const Inst& inst : steady_) {
    if (inst.op != Op::tile_load) {
      for (Cloner& end : ends) end.copy(b, inst);
    } else if (std::ranges::count(tiles, inst.result()) != 0) {
      const MatrixParam matrix = b.module().matrix(inst.operands[0]);
      const Type& tile = b.type(inst.result());
      const std::array limits{matrix.batches, b.with_constant(Op::divide, matrix.rows, tile.rows),
                              b.with_constant(Op::divide, matrix.cols, tile.cols)};
      for (std::size_t i = 0; i < limits.size(); ++i) {
        const ValueId high = ends[1](inst.operands[1 + i]);
        inside = b.bit_and(inside, b.op(Op::less_equal, {ends[0](inst.operands[1 + i]), high}));
        inside = b.bit_and(inside, b.less(high, limits.at(i)));
      }
    }
  }
  return inside;
}

ValueId Trips::whole(const Values& tiles) const {
  Builder& b = builder_;
  ValueId found = b.u32(0);
  for (const int clipped : {1, 0}) {
    const ValueId trips = b.with_constant(Op::subtract, count_, clipped);
    found = b.select(inside_until(tiles, b.with_constant(Op::subtract, trips, 1)), trips, found);
  }
  return found;
}

}  // namespace wavekiln::tile
