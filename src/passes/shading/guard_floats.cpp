// GLSL ES 3.10 and WGSL let a driver reassociate, and assume that there are no NaNs or infinities;
// neither has a way to forbid it. WGSL also refuses such a value in a constant expression.
#include "passes/shading/guard_floats.h"

#include <bit>
#include <cmath>

#include "ir/rewrite.h"
#include "passes/constants.h"
#include "passes/float_ranges.h"
#include "passes/math/term.h"

namespace wavekiln::passes {
namespace {

using namespace ir;
using math::Term;

Term is_nan(Term x) {
  const Term size = x.as_unsigned() & ((std::uint64_t{1} << (x.bit_count() - 1)) - 1);
  return x.like(HUGE_VAL).as_unsigned() < size;
}

ValueId hide(Builder& builder, ValueId value, ValueId zero) {
  const Term bits = Term(builder, value).as_unsigned();
  if (builder.type(value).scalar == DType::f32) return (bits ^ Term(builder, zero)).as_float().id();
  // Of the two, a u64 has only `or`.
  return (bits | Term(builder, builder.convert(zero, DType::u64))).as_float().id();
}

bool is_sum(Op op) { return op == Op::add || op == Op::subtract || op == Op::fma; }
bool is_product(Op op) { return op == Op::multiply || op == Op::divide; }

bool gives_f32(const Module& module, const Inst& inst) {
  return inst.results.size() == 1 && module.type(inst.result()).scalar == DType::f32;
}

}  // namespace

void guard_nans(Module& module) {
  const FloatRanges ranges = find_float_ranges(module);
  replace_instructions(module, [&](Builder& b, const Inst& inst) -> Replacement {
    if (!is_elementwise(inst.op) || !is_float(b.type(inst.operands[0]).scalar)) return std::nullopt;
    const Term x(b, inst.operands.front());
    const Term y(b, inst.operands.back());
    if (inst.op == Op::not_equal && x.id() == y.id()) return Values{is_nan(x).id()};
    if (inst.op == Op::equal && x.id() == y.id()) return Values{is_nan(x).apply(Op::bit_not).id()};
    if (inst.op != Op::min && inst.op != Op::max) return std::nullopt;
    const bool x_is_number = ranges.get(x.id()).has_value();
    const bool y_is_number = ranges.get(y.id()).has_value();
    Term extreme = x.apply(inst.op, y);
    if (!y_is_number) extreme = select(is_nan(y), x, extreme);
    if (!x_is_number) extreme = select(is_nan(x), y, extreme);
    // A copy into the old result keeps that one's range.
    b.append({Op::convert, no_label, inst.line, {extreme.id()}, inst.results});
    return Values{};
  });
}

void hide_groupings(Module& module, const HiddenZero& zero) {
  const Constants constants = find_constants(module);
  ValueMap<Op> made_by;
  // x * (y + 1) may become x * y + x, which loses the sign of a zero.
  ValueMap<bool> adds_one;
  const auto is_one = [&](ValueId value) {
    const auto bits = constants.get(value);
    return bits && std::abs(to_double(module.type(value).scalar, *bits)) == 1;
  };
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (inst.results.size() != 1 || !is_float(module.type(inst.result()).scalar))
      return std::nullopt;
    const bool fused = inst.op == Op::fma;
    const bool scales =
        fused && (constants.get(inst.operands[0]) || constants.get(inst.operands[1]));
    for (std::size_t i = 0; i < inst.operands.size(); ++i) {
      const Op inner = made_by.get(inst.operands[i]);
      const bool factor = is_product(inst.op) || (fused && i < 2);
      const bool dot_product = fused && inner == Op::fma && !scales;
      if (factor ? is_product(inner) || adds_one.get(inst.operands[i])
                 : is_sum(inst.op) && is_sum(inner) && !dot_product) {
        inst.operands[i] = hide(builder, inst.operands[i], zero());
      }
    }
    adds_one[inst.result()] = is_sum(inst.op) && (is_one(inst.operands.back()) ||
                                                  (!fused && is_one(inst.operands.front())));
    const bool cancels = inst.op == Op::subtract || inst.op == Op::divide;
    if (cancels && inst.operands[0] == inst.operands[1]) {
      inst.operands[1] = hide(builder, inst.operands[1], zero());
    }
    made_by[inst.result()] = inst.op == Op::negate ? made_by.get(inst.operands[0]) : inst.op;
    return std::nullopt;
  });
}

void hide_comparisons(Module& module, const HiddenZero& zero) {
  const Constants constants = find_constants(module);
  const FloatRanges ranges = find_float_ranges(module);
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (info(inst.op).rule != Rule::comparison ||
        !is_float(builder.type(inst.operands[0]).scalar) ||
        (ranges.get(inst.operands[0]) && ranges.get(inst.operands[1]))) {
      return std::nullopt;
    }
    for (ValueId& operand : inst.operands) {
      if (constants.get(operand)) operand = hide(builder, operand, zero());
    }
    const ValueId outcome = builder.op(inst.op, inst.operands);
    const ValueId never = builder.with_constant(Op::not_equal, zero(), 0);
    return Values{builder.op(Op::not_equal, {outcome, never})};
  });
}

void hide_special_constants(Module& module, const HiddenZero& zero) {
  ValueMap<bool> is_zero;
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (!gives_f32(module, inst)) return std::nullopt;
    if (is_sum(inst.op) || is_product(inst.op)) {
      for (ValueId& operand : inst.operands) {
        if (is_zero.get(operand)) operand = builder.bitcast(zero(), DType::f32);
      }
    }
    if (inst.op != Op::constant) return std::nullopt;
    const std::uint32_t bits = inst.immediate(0);
    is_zero[inst.result()] = bits == 0;
    if (bits == 0 || std::isnormal(std::bit_cast<float>(bits))) return std::nullopt;
    const ValueId word = builder.op(Op::bit_xor, {zero(), builder.u32(bits)});
    const ValueId value = builder.bitcast(word, DType::f32);
    return Values{builder.compose(Values(builder.type(inst.result()).width(), value))};
  });
}

}  // namespace wavekiln::passes
