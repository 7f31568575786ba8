// Atomics of a vector of threads. They are plain accesses on memory that only this core sees.
#include "simd/address.h"
#include "simd/vector_ops.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

/// One scalar atomic, with `inst`'s kind of operands. Gives the old value.
ValueId update(Builder& builder, const Inst& inst, const Address& address, Values operands) {
  if (!address.core_owns_memory) {
    return builder.emit(inst.op, scalar_type(address.scalar), std::move(operands), inst.immediates);
  }
  const ValueId old = builder.load(operands[0]);
  ValueId updated = operands[1];
  if (inst.op == Op::compare_exchange) {
    updated = builder.select(builder.equal(old, operands[1]), operands[2], old);
  } else if (inst.immediate<Combine>(0) != Combine::exchange) {
    updated = builder.op(op_for(inst.immediate<Combine>(0)), {old, updated});
  }
  builder.store(operands[0], updated);
  return old;
}

ValueId update_by_lane(Lanes& lanes, const Inst& inst, const Address& address, const Mask& mask) {
  Builder& builder = lanes.builder;
  const Address::Distances distances = address.distances();
  const LaneArray indices(builder, distances.indices);
  std::vector<LaneArray> given;
  for (std::size_t i = 1; i < inst.operands.size(); ++i) {
    given.emplace_back(builder, lanes.vector(inst.operands[i]));
  }
  const LaneArray olds(builder, builder.constant_bits(lanes.vector_type(address.scalar), 0));
  const ValueId start = address.start(0, address.scalar);
  lanes.for_each_on(mask, [&](ValueId lane) {
    const ValueId bytes = byte_offset(builder, builder.load(indices[lane]), distances.scale);
    Values operands{offset(builder, start, bytes, scalar_type(address.scalar))};
    for (std::size_t i = 1; i < inst.operands.size(); ++i) {
      const ValueId operand = inst.operands[i];
      operands.push_back(lanes.shape(operand).uniform() ? lanes.held(operand)
                                                        : builder.load(given[i - 1][lane]));
    }
    builder.store(olds[lane], update(builder, inst, address, std::move(operands)));
  });
  return olds.vector();
}

/// One update for all the lanes, each of which sees those before it as done.
ValueId update_once(Lanes& lanes, const Inst& inst, const Address& address, const Mask& mask) {
  Builder& builder = lanes.builder;
  const auto combine = inst.immediate<Combine>(0);
  const ValueId all = lanes.contributions(inst.operands[1], combine, mask);
  const ValueId old = update(builder, inst, address,
                             {address.first(0, address.scalar), reduce(builder, combine, all)});
  return builder.op(op_for(combine),
                    {broadcast(builder, old, lanes.width), scan(builder, combine, all, true)});
}

}  // namespace

void vectorize_atomic(Lanes& lanes, const Inst& inst, const Mask& mask) {
  const Address address(lanes, inst.operands[0]);
  const bool combines = inst.op == Op::atomic && inst.immediate<Combine>(0) != Combine::exchange;
  lanes.bind(inst.result(), combines && address.uniform()
                                ? update_once(lanes, inst, address, mask)
                                : update_by_lane(lanes, inst, address, mask));
}

}  // namespace wavekiln::simd
