// The forms of a value, and the instructions in which lanes work together.
#include "simd/lanes.h"

#include <algorithm>

#include "simd/vector_ops.h"

namespace wavekiln::simd {

using namespace ir;

Lanes::Lanes(Builder& output, const Target& processor, const Inst& construct,
             std::uint32_t lane_count, const Lengths& lengths)
    : builder(output),
      target(processor),
      width(lane_count),
      construct_(construct),
      lengths_(lengths),
      shapes_(find_shapes(output.module(), construct, width)) {
  for_each_inst(construct.regions[0], [&](const Inst& inst) {
    for (const ValueId result : inst.results) definitions_[result] = &inst;
    if (!is_elementwise(inst.op) || builder.type(inst.result()).scalar != DType::boolean) return;
    const bool orders = inst.op == Op::less || inst.op == Op::less_equal;
    edges_[inst.result()] = std::ranges::all_of(inst.operands, [&](ValueId operand) {
      return orders ? !shape(operand).varying : is_edge(operand);
    });
  });
}

bool Lanes::is_edge(ValueId condition) const {
  return shape(condition).uniform() || edges_.get(condition);
}

std::optional<Offsets> Lanes::likely_offsets(ValueId value) {
  constexpr std::uint32_t shortest_segment = 4;
  for (std::uint32_t length = width; length >= shortest_segment; length /= 2) {
    const auto [guesses, is_new] = guesses_.try_emplace(length);
    if (is_new) guesses->second = guess_shapes(builder.module(), construct_, length);
    Shape guess = guesses->second.get(value);
    if (guess.varying) continue;
    guess.offsets.resize(length);
    return guess.offsets;
  }
  return std::nullopt;
}

TypeId Lanes::vector_type(DType scalar) const { return builder.types().vector(scalar, width); }

TypeId Lanes::held_type(ValueId value) const {
  return shape(value).varying ? vector_type(builder.type(value).scalar) : builder.type_id(value);
}

ValueId Lanes::held(ValueId value) const {
  const ValueId bound = held_.get(value);
  return bound != no_value ? bound : value;
}

void Lanes::bind(const Values& values, const Values& held) {
  for (std::size_t i = 0; i < values.size(); ++i) bind(values[i], held[i]);
}

ValueId Lanes::vector(ValueId value) const {
  const Shape form = shape(value);
  if (form.varying) return held(value);
  const DType type = builder.type(value).scalar;
  const Inst* source = definition(value);
  if (source != nullptr && source->op == Op::constant) {
    return builder.constant_bits(vector_type(type), source->immediates[0]);
  }
  const ValueId bases = broadcast(builder, held(value), width);
  if (form.uniform()) return bases;
  return builder.add(bases, constant_vector(builder, type, form.offsets));
}

ValueId Lanes::held_like(ValueId other, ValueId value) const {
  return shape(other).varying ? vector(value) : held(value);
}

ValueId Lanes::vector(const Mask& mask) const {
  return mask.full() ? builder.constant_bits(vector_type(DType::boolean), 1) : mask.lanes;
}

ValueId Lanes::blend(const Mask& mask, ValueId on, ValueId off) const {
  return mask.full() ? on : builder.select(mask.lanes, on, off);
}

ValueId Lanes::contributions(ValueId value, Combine combine, const Mask& mask) const {
  const ValueId all = vector(value);
  return blend(mask, all, builder.identity(combine, builder.type_id(all)));
}

ValueId Lanes::first_on(ValueId vector, const Mask& mask) const {
  if (mask.full()) return builder.extract(vector, 0);
  return extract_lane(builder, vector, lowest_bit(builder, mask_bits(builder, mask.lanes)));
}

void Lanes::for_each_on(const Mask& mask, const std::function<void(ValueId)>& body) const {
  if (mask.full()) return builder.repeat(builder.u32(width), body);
  const Label loop = builder.module().new_label();
  std::vector<Region> regions;
  regions.push_back(builder.region(std::array{u64_type}, [&](const Values& left) {
    body(lowest_bit(builder, left[0]));
    const ValueId rest = builder.bit_and(left[0], builder.with_constant(Op::subtract, left[0], 1));
    builder.if_then(builder.with_constant(Op::equal, rest, 0), [&] { builder.exit(loop); });
    builder.next(loop, {rest});
  }));
  builder.construct(Op::loop, loop, {mask_bits(builder, mask.lanes)}, {}, std::move(regions));
}

namespace {

ValueId shuffled(const Lanes& lanes, ValueId value, ValueId from) {
  Builder& builder = lanes.builder;
  if (lanes.shape(value).uniform()) return lanes.held(value);
  // Lanes that are off may name any lane.
  const ValueId lane = builder.with_constant(
      Op::bit_and, lanes.shape(from).uniform() ? lanes.held(from) : lanes.vector(from),
      lanes.width - 1);
  const ValueId vector = lanes.vector(value);
  if (lanes.shape(from).uniform()) return extract_lane(builder, vector, lane);
  const DType type = builder.type(vector).scalar;
  if (size_of(type) >= 4 || type == DType::boolean) return permuted(builder, vector, lane);
  // On AVX-512, LLVM 19 may abort over a permutation whose indices are wider than its elements.
  const DType bits = size_of(type) == 1 ? DType::u8 : DType::u16;
  const ValueId words = builder.convert(builder.bitcast(vector, bits), DType::u32);
  return builder.bitcast(builder.convert(permuted(builder, words, lane), bits), type);
}

void emit_barrier(Builder& builder, const Inst& inst) {
  // A workgroup runs on one core, so only other workgroups can see its accesses out of order.
  if (inst.immediate<Scope>(1) == Scope::device && inst.immediate<Order>(2) != Order::relaxed) {
    builder.emit_void(Op::fence, {}, {inst.immediates[2]});
  }
  if (inst.immediate<Scope>(0) != Scope::subgroup) builder.emit_void(Op::suspend, {});
}

}  // namespace

void vectorize_convergent(Lanes& lanes, const Inst& inst, const Mask& mask) {
  Builder& builder = lanes.builder;
  switch (inst.op) {
    case Op::barrier: emit_barrier(builder, inst); break;
    case Op::subgroup_shuffle:
      lanes.bind(inst.result(), shuffled(lanes, inst.operands[0], inst.operands[1]));
      break;
    case Op::subgroup_ballot: {
      const ValueId bits =
          mask_bits(builder, lanes.contributions(inst.operands[0], Combine::bit_or, mask));
      lanes.parts(inst.result()) = {
          builder.convert(bits, DType::u32),
          builder.convert(builder.with_constant(Op::shift_right, bits, 32), DType::u32)};
      break;
    }
    default: {
      const auto combine = inst.immediate<Combine>(0);
      const ValueId all = lanes.contributions(inst.operands[0], combine, mask);
      lanes.bind(inst.result(), inst.op == Op::subgroup_reduce
                                    ? reduce(builder, combine, all)
                                    : scan(builder, combine, all, inst.immediate<bool>(1)));
    }
  }
}

}  // namespace wavekiln::simd
