// The guards are selects, which `simplify` removes again where an operand is constant.
#include "passes/guard_arithmetic.h"

#include <cmath>

#include "ir/evaluate.h"
#include "ir/rewrite.h"
#include "passes/float_ranges.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

ValueId guard_division(Builder& b, Op op, ValueId x, ValueId y) {
  const TypeId type = b.type_id(x);
  const bool is_signed = is_signed_integer(b.type(x).scalar);
  const ValueId by_zero = b.with_constant(Op::equal, y, 0);
  const ValueId by_minus_one = is_signed ? b.with_constant(Op::equal, y, -1) : no_value;
  const ValueId unsafe = is_signed ? b.bit_or(by_zero, by_minus_one) : by_zero;
  ValueId result = b.op(op, {x, b.select(unsafe, b.integer(type, 1), y)});
  if (op == Op::remainder) return b.select(by_zero, x, result);
  if (is_signed) result = b.select(by_minus_one, b.op(Op::negate, {x}), result);
  return b.select(by_zero, b.integer(type, 0), result);
}

/// The first value past an integer type's range is a power of two, and so exact in any float type.
double first_past(DType type) {
  return std::ldexp(1.0, static_cast<int>(size_of(type)) * 8 - (is_signed_integer(type) ? 1 : 0));
}

bool fits(std::optional<FloatRange> range, DType type) {
  const double least = is_signed_integer(type) ? -first_past(type) : 0;
  return range && std::trunc(range->low) >= least && range->high < first_past(type);
}

ValueId guard_conversion(Builder& b, ValueId x, TypeId result_type) {
  const TypeId type = b.type_id(x);
  const DType to = b.types()[result_type].scalar;
  const bool is_signed = is_signed_integer(to);
  const double past = first_past(to);
  const ValueId last_inside = b.constant_bits(type, bits_of(b.type(x).scalar, past) - 1);
  const ValueId raised = b.op(Op::max, {x, b.real(type, is_signed ? -past : 0)});
  ValueId result = b.convert(b.op(Op::min, {raised, last_inside}), to);
  const ValueId too_large = b.op(Op::less_equal, {b.real(type, past), x});
  result = b.select(too_large, b.identity(Combine::min, result_type), result);
  return is_signed ? b.select(b.equal(x, x), result, b.integer(result_type, 0)) : result;
}

}  // namespace

void guard_arithmetic(ir::Module& module) {
  const FloatRanges ranges = find_float_ranges(module);
  replace_instructions(module, [&](Builder& b, Inst& inst) -> Replacement {
    if (!is_elementwise(inst.op)) return std::nullopt;
    const DType result = b.type(inst.result()).scalar;
    if (!is_integer(result)) return std::nullopt;
    if (inst.op == Op::divide || inst.op == Op::remainder) {
      return Values{guard_division(b, inst.op, inst.operands[0], inst.operands[1])};
    }
    if (inst.op == Op::convert && is_float(b.type(inst.operands[0]).scalar) &&
        !fits(ranges.get(inst.operands[0]), result)) {
      return Values{guard_conversion(b, inst.operands[0], b.type_id(inst.result()))};
    }
    if (inst.op == Op::shift_left || inst.op == Op::shift_right) {
      const auto width = static_cast<std::int64_t>(size_of(result)) * 8;
      inst.operands[1] = b.with_constant(Op::bit_and, inst.operands[1], width - 1);
    }
    return std::nullopt;
  });
}

}  // namespace wavekiln::passes
