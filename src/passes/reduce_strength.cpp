// Ranges are found once, ahead of the walk: a replacement has the same value, so they stay true.
#include "passes/reduce_strength.h"

#include <bit>

#include "ir/rewrite.h"
#include "passes/definitions.h"
#include "passes/ranges.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

std::optional<bool> decided_comparison(Op op, Range a, Range b) {
  const bool below = a.high < b.low;
  const bool above = b.high < a.low;
  switch (op) {
    case Op::less: return below || b.high <= a.low ? std::optional(below) : std::nullopt;
    case Op::less_equal: return above || a.high <= b.low ? std::optional(!above) : std::nullopt;
    default: return below || above ? std::optional(op == Op::not_equal) : std::nullopt;
  }
}

DType without_sign(DType type) {
  return is_signed_integer(type) ? static_cast<DType>(static_cast<int>(type) + 1) : type;
}

ValueId cheaper_division(Builder& b, const Inst& inst, Range dividend, Range divisor) {
  const ValueId x = inst.operands[0];
  const TypeId type = b.type_id(x);
  const bool divides = inst.op == Op::divide;
  if (dividend.high < divisor.low) return divides ? b.integer(type, 0) : x;
  if (divisor.low == divisor.high && std::has_single_bit(divisor.low)) {
    return divides ? b.with_constant(Op::shift_right, x, std::countr_zero(divisor.low))
                   : b.bit_and(x, b.constant_bits(type, divisor.low - 1));
  }
  const DType scalar = b.type(x).scalar;
  if (!is_signed_integer(scalar)) return no_value;
  const Values operands{b.bitcast(x, without_sign(scalar)),
                        b.bitcast(inst.operands[1], without_sign(scalar))};
  return b.bitcast(b.op(inst.op, operands), scalar);
}

/// (x + c) >> n as (x >> n) + (c >> n), so that neighbouring indices differ by a constant.
ValueId shifted_sum(Builder& b, const Values& sum, ValueId count, const Ranges& ranges) {
  const Range added = ranges[sum[1]];
  const Range by = ranges[count];
  const Bits greatest = ranges.greatest(sum[0]);
  if (added.low != added.high || by.low != by.high || by.low >= 8 * size_of(b.type(count).scalar) ||
      added.low % (Bits{1} << by.low) != 0 || added.low > greatest ||
      ranges[sum[0]].high > greatest - added.low) {
    return no_value;
  }
  return b.add(b.op(Op::shift_right, {sum[0], count}),
               b.constant_bits(b.type_id(count), added.low >> by.low));
}

ValueId reduce(Builder& builder, const Inst& inst, const Ranges& ranges, Definitions& definitions) {
  const ValueId x = inst.operands.front();
  const ValueId y = inst.operands.back();
  const Range a = ranges[x];
  const Range b = ranges[y];
  if (inst.op == Op::bit_and && b.low == b.high) {
    // The mask keeps every bit up to the highest that x can have.
    return std::countr_one(b.low) >= 64 - std::countl_zero(a.high) ? x : no_value;
  }
  if (const Values* const sum = definitions.operands(Op::add, x);
      sum != nullptr && inst.op == Op::shift_right) {
    return shifted_sum(builder, *sum, y, ranges);
  }
  if (!ranges.is_natural(x) || !ranges.is_natural(y)) return no_value;
  switch (inst.op) {
    case Op::abs: return x;
    case Op::min: return a.high <= b.low ? x : b.high <= a.low ? y : no_value;
    case Op::max: return a.high <= b.low ? y : b.high <= a.low ? x : no_value;
    case Op::divide:
    case Op::remainder: return cheaper_division(builder, inst, a, b);
    default: break;
  }
  if (info(inst.op).rule != Rule::comparison) return no_value;
  const std::optional<bool> holds = decided_comparison(inst.op, a, b);
  return holds ? builder.constant_bits(builder.type_id(inst.result()), *holds ? 1 : 0) : no_value;
}

}  // namespace

void reduce_strength(Module& module) {
  const Ranges ranges(module);
  Definitions definitions;
  replace_instructions(module, [&](Builder& builder, const Inst& inst) -> Replacement {
    if (!is_elementwise(inst.op) || !is_integer(builder.type(inst.operands.back()).scalar)) {
      return std::nullopt;
    }
    const Range result = ranges[inst.result()];
    const ValueId value = result.low == result.high
                              ? builder.constant_bits(builder.type_id(inst.result()), result.low)
                              : reduce(builder, inst, ranges, definitions);
    if (value == no_value) definitions.note(inst);
    return value != no_value ? Replacement(Values{value}) : std::nullopt;
  });
}

}  // namespace wavekiln::passes
