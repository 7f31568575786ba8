// Atomics of a vector of threads. They are plain accesses on memory that only this core sees.
#include "simd/address.h"
#include "simd/vector_ops.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

/// A loop over the lanes that are on, which carries one value through `body(lane, value)`.
ValueId for_each_lane_on(Builder& builder, ValueId mask, ValueId initial,
                         const std::function<ValueId(ValueId, ValueId)>& body) {
  const Label loop = builder.module().new_label();
  const Values operands{mask_bits(builder, mask), initial};
  std::vector<Region> regions;
  regions.push_back(builder.region(builder.types_of(operands), [&](const Values& carried) {
    const ValueId value = body(lowest_bit(builder, carried[0]), carried[1]);
    const ValueId rest =
        builder.bit_and(carried[0], builder.with_constant(Op::subtract, carried[0], 1));
    builder.if_then(builder.with_constant(Op::equal, rest, 0),
                    [&] { builder.exit(loop, {value}); });
    builder.next(loop, {rest, value});
  }));
  return builder.construct(Op::loop, loop, operands, builder.types_of({initial}),
                           std::move(regions))[0];
}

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
  Values vectors;
  for (std::size_t i = 1; i < inst.operands.size(); ++i) {
    vectors.push_back(lanes.vector(inst.operands[i]));
  }
  const ValueId start = address.start(0, address.scalar);
  const auto update_lane = [&](ValueId lane, ValueId olds) {
    const ValueId index = extract_lane(builder, distances.indices, lane);
    Values operands{offset(builder, start, byte_offset(builder, index, distances.scale),
                           scalar_type(address.scalar))};
    for (const ValueId vector : vectors) operands.push_back(extract_lane(builder, vector, lane));
    return builder.emit(Op::insert_lane, builder.type_id(olds),
                        {olds, lane, update(builder, inst, address, std::move(operands))});
  };
  ValueId olds = builder.constant_bits(lanes.vector_type(address.scalar), 0);
  if (!mask.full()) return for_each_lane_on(builder, mask.lanes, olds, update_lane);
  for (std::uint32_t i = 0; i < lanes.width; ++i) olds = update_lane(builder.u32(i), olds);
  return olds;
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
