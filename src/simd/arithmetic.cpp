// One walk, which learns on its way which floats are integers.
#include "simd/arithmetic.h"

#include "ir/rewrite.h"
#include "passes/constants.h"
#include "passes/float_ranges.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

class Cheapener {
 public:
  Cheapener(const Module& module, const Target& target)
      : target_(target),
        constants_(passes::find_constants(module)),
        ranges_(passes::find_float_ranges(module)) {}

  /// Gives what replaces `inst`, or no value.
  ValueId rewrite(Builder& b, const Inst& inst) {
    const ValueId cheaper = find_cheaper(b, inst);
    if (cheaper != no_value) ranges_[cheaper] = ranges_.get(inst.result());
    return cheaper;
  }

 private:
  ValueId find_cheaper(Builder& b, const Inst& inst) {
    if (!is_elementwise(inst.op)) return no_value;
    const Type& type = b.type(inst.result());
    if (is_integer(type.scalar)) return divide_integers(b, inst);
    if (type.scalar != DType::f32) return no_value;
    if (inst.op == Op::convert && is_integer(b.type(inst.operands[0]).scalar)) {
      integers_[inst.result()] = true;
    }
    if (inst.op == Op::min || inst.op == Op::max) return choose(b, inst);
    return inst.op == Op::divide ? divide_by_constant(b, inst) : no_value;
  }

  [[nodiscard]] bool is_number(ValueId value) const { return ranges_.get(value).has_value(); }

  /// No processor divides vectors of integers. In f64 the quotient of two 32-bit numbers never
  /// rounds up to the next integer. LLVM has a faster way for a constant divisor.
  ValueId divide_integers(Builder& b, const Inst& inst) const {
    if (inst.op != Op::divide && inst.op != Op::remainder) return no_value;
    const Type& type = b.type(inst.result());
    const ValueId x = inst.operands[0];
    const ValueId y = inst.operands[1];
    if (type.width() == 1 || size_of(type.scalar) != 4 || constants_.get(y)) return no_value;
    const Values floats{b.convert(x, DType::f64), b.convert(y, DType::f64)};
    const ValueId quotient = b.convert(b.op(Op::divide, floats), type.scalar);
    return inst.op == Op::divide ? quotient : b.subtract(x, b.multiply(quotient, y));
  }

  /// As in unpacking a normalised byte. The product with the reciprocal, corrected by its exact
  /// residue, is the rounded quotient wherever nothing overflows or underflows.
  ValueId divide_by_constant(Builder& b, const Inst& inst) const {
    const ValueId x = inst.operands[0];
    const auto y =
        static_cast<float>(to_double(DType::f32, constants_.get(inst.operands[1]).value_or(0)));
    if (!target_.has_fma || !integers_.get(x) || !(y >= 1 && y <= 0x1p32F)) return no_value;
    const ValueId reciprocal = b.real(b.type_id(x), 1 / y);
    const ValueId estimate = b.multiply(x, reciprocal);
    const ValueId residue = b.op(Op::fma, {estimate, b.real(b.type_id(x), -y), x});
    return b.op(Op::fma, {residue, reciprocal, estimate});
  }

  /// Unless both may be NaNs, the choice is one or two instructions on x86 instead of three.
  ValueId choose(Builder& b, const Inst& inst) const {
    const ValueId x = inst.operands[0];
    const ValueId y = inst.operands[1];
    const auto pick = [&](Op order, ValueId winner, ValueId other) {
      const Values sides = inst.op == Op::min ? Values{winner, other} : Values{other, winner};
      return b.select(b.op(order, sides), winner, other);
    };
    if (!is_number(x) && !is_number(y)) return no_value;
    // The first wins a tie, which shows only between zeros.
    const bool may_tie = to_double(DType::f32, constants_.get(y).value_or(0)) == 0;
    return is_number(x) ? pick(Op::less, y, x) : pick(may_tie ? Op::less_equal : Op::less, x, y);
  }

  const Target& target_;
  passes::Constants constants_;
  passes::FloatRanges ranges_;
  ValueMap<bool> integers_;
};

}  // namespace

void cheapen_arithmetic(Module& module, const Target& target) {
  Cheapener cheapener(module, target);
  replace_instructions(module, [&](Builder& builder, const Inst& inst) {
    const ValueId value = cheapener.rewrite(builder, inst);
    return value != no_value ? Replacement(Values{value}) : std::nullopt;
  });
}

void widen_fma(Module& module) {
  replace_instructions(module, [](Builder& builder, Inst& inst) -> Replacement {
    if (inst.op != Op::fma || builder.type(inst.result()).scalar != DType::f32) {
      return std::nullopt;
    }
    for (ValueId& operand : inst.operands) operand = builder.convert(operand, DType::f64);
    const ValueId product = builder.multiply(inst.operands[0], inst.operands[1]);
    return Values{builder.convert(builder.add(product, inst.operands[2]), DType::f32)};
  });
}

}  // namespace wavekiln::simd
