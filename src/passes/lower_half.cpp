// The bit-level conversions round to nearest with ties to even, like support/dtype.cpp.
#include "passes/lower_half.h"

#include "ir/bit_types.h"
#include "ir/rewrite.h"
#include "passes/memory_effects.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

bool computes(Op op) {
  return (is_elementwise(op) && op != Op::select && op != Op::bitcast) ||
         op == Op::subgroup_reduce || op == Op::subgroup_scan || op == Op::derivative;
}

/// Drops the low `count` bits, rounding.
ValueId shift_rounding(Builder& b, ValueId bits, int count) {
  const ValueId odd =
      b.with_constant(Op::bit_and, b.with_constant(Op::shift_right, bits, count), 1);
  const ValueId biased = b.add(b.with_constant(Op::add, bits, (1 << (count - 1)) - 1), odd);
  return b.with_constant(Op::shift_right, biased, count);
}

TypeId as_bits(Types& types, TypeId id, DType half) {
  Type type = types[id];
  if (type.kind == TypeKind::cooperative) return id;  // Only the driver computes with those.
  if (type.scalar == half) type.scalar = DType::u16;
  if (type.kind == TypeKind::array || type.kind == TypeKind::pointer) {
    type.element = as_bits(types, type.element, half);
  }
  for (Member& member : type.members) member.type = as_bits(types, member.type, half);
  return types.intern(type);
}

ValueId narrow(Builder& b, DType half, ValueId x) {
  const ValueId bits = narrow_bits(b, half, b.bitcast(x, DType::u32));
  return b.bitcast(b.convert(bits, DType::u16), half);
}

/// The values that the kernel may see again, in itself or by way of memory.
ValueMap<bool> find_reused(const Module& module) {
  const MemoryEffects memory(module);
  const ValueMap<const Inst*> definitions = find_definitions(module);
  ValueMap<bool> is_read;
  for_each_inst(module.body, [&](const Inst& inst) {
    if (inst.op == Op::load) is_read[memory.root(inst.operands[0])] = true;
  });
  ValueMap<bool> reused;
  for_each_inst(module.body, [&](const Inst& inst) {
    if (inst.op == Op::compose) return;
    if (inst.op == Op::store && !is_read.get(memory.root(inst.operands[0]))) return;
    for (const ValueId operand : inst.operands) {
      reused[operand] = true;
      const Inst* const source = definitions.get(operand);
      if (source == nullptr || source->op != Op::compose) continue;
      for (const ValueId part : source->operands) reused[part] = true;
    }
  });
  return reused;
}

}  // namespace

ValueId widen_bits(Builder& b, DType half, ValueId bits) {
  if (half == DType::bf16) return b.with_constant(Op::shift_left, bits, 16);
  const TypeId type = b.type_id(bits);
  const ValueId magnitude = b.with_constant(Op::bit_and, bits, 0x7FFF);
  const ValueId bias = b.select(b.with_constant(Op::less, magnitude, 0x7C00),
                                b.integer(type, 0x38000000), b.integer(type, 0x70000000));
  const ValueId normal = b.add(b.with_constant(Op::shift_left, magnitude, 13), bias);
  const ValueId steps = b.convert(b.bitcast(magnitude, DType::i32), DType::f32);
  const ValueId denormal = b.multiply(steps, b.real(b.type_id(steps), 0x1p-24));
  const ValueId sign =
      b.with_constant(Op::shift_left, b.with_constant(Op::bit_and, bits, 0x8000), 16);
  return b.bit_or(sign, b.select(b.with_constant(Op::less, magnitude, 0x0400),
                                 b.bitcast(denormal, DType::u32), normal));
}

ValueId narrow_bits(Builder& b, DType half, ValueId bits) {
  const TypeId type = b.type_id(bits);
  const ValueId magnitude = b.with_constant(Op::bit_and, bits, 0x7FFFFFFF);
  const ValueId is_number = b.with_constant(Op::less_equal, magnitude, 0x7F800000);
  if (half == DType::bf16) {
    return b.select(is_number, shift_rounding(b, bits, 16), b.integer(type, 0x7FC0));
  }
  // An f32 near 0.5 moves in the steps of an f16 denormal, so the addition does the rounding.
  const ValueId absolute = b.bitcast(magnitude, DType::f32);
  const ValueId shifted = b.add(absolute, b.real(b.type_id(absolute), 0.5));
  const ValueId denormal =
      b.with_constant(Op::subtract, b.bitcast(shifted, DType::u32), 0x3F000000);
  const ValueId normal =
      shift_rounding(b, b.with_constant(Op::subtract, magnitude, 0x38000000), 13);
  const ValueId rounded = b.select(b.with_constant(Op::less, magnitude, 0x38800000), denormal,
                                   b.with_constant(Op::min, normal, 0x7C00));
  const ValueId sign =
      b.with_constant(Op::bit_and, b.with_constant(Op::shift_right, bits, 16), 0x8000);
  return b.bit_or(sign, b.select(is_number, rounded, b.integer(type, 0x7E00)));
}

void widen_half_arithmetic(ir::Module& module) {
  replace_instructions(module, [](Builder& b, Inst& inst) -> Replacement {
    if (!computes(inst.op)) return std::nullopt;
    const DType from = b.type(inst.operands[0]).scalar;
    const DType to = b.type(inst.result()).scalar;
    if (!is_half(from) && !is_half(to)) return std::nullopt;
    Values wide = inst.operands;
    for (ValueId& operand : wide) operand = b.convert(operand, DType::f32);
    if (inst.op == Op::convert) return Values{b.convert(wide[0], to)};
    const TypeId type =
        b.types().with_scalar(b.type_id(inst.result()), is_half(to) ? DType::f32 : to);
    return Values{b.convert(b.emit(inst.op, type, wide, inst.immediates), to)};
  });
}

void pin_f16_rounding(ir::Module& module) {
  const ValueMap<bool> reused = find_reused(module);
  replace_instructions(module, [&](Builder& b, const Inst& inst) -> Replacement {
    if (inst.op != Op::convert || b.type(inst.result()).scalar != DType::f16 ||
        !reused.get(inst.result())) {
      return std::nullopt;
    }
    return Values{narrow(b, DType::f16, inst.operands[0])};
  });
}

void lower_half_to_bits(ir::Module& module, DType half) {
  replace_instructions(module, [half](Builder& b, Inst& inst) -> Replacement {
    if (inst.op != Op::convert) return std::nullopt;
    const ValueId x = inst.operands[0];
    if (b.type(x).scalar == half) {
      const ValueId bits = b.convert(b.bitcast(x, DType::u16), DType::u32);
      return Values{b.bitcast(widen_bits(b, half, bits), DType::f32)};
    }
    if (b.type(inst.result()).scalar != half) return std::nullopt;
    return Values{narrow(b, half, x)};
  });

  std::vector<TypeId> retyped(module.types.size());
  for (std::size_t i = 0; i < retyped.size(); ++i) {
    retyped[i] = as_bits(module.types, static_cast<TypeId>(i), half);
  }
  for (std::size_t i = 0; i < module.value_count(); ++i) {
    const auto value = static_cast<ValueId>(i);
    module.set_type(value, retyped[static_cast<std::size_t>(module.type_id(value))]);
  }

  replace_instructions(module, [](Builder& b, Inst& inst) -> Replacement {
    const bool idle =
        inst.op == Op::bitcast && b.type_id(inst.operands[0]) == b.type_id(inst.result());
    return idle ? Replacement(inst.operands) : std::nullopt;
  });
}

}  // namespace wavekiln::passes
