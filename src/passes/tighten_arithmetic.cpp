// Each rewrite names the specification or the driver that calls for it.
#include "passes/tighten_arithmetic.h"

#include <cmath>

#include "ir/rewrite.h"
#include "passes/math/term.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

/// The minimum or maximum of nothing but NaNs is undefined in SPIR-V.
ValueId guard_subgroup_extreme(Builder& builder, const Inst& inst) {
  const ValueId x = inst.operands[0];
  const TypeId type = builder.type_id(x);
  const ValueId is_number = builder.equal(x, x);
  const ValueId identity = builder.identity(inst.immediate<Combine>(0), type);
  const ValueId extreme =
      builder.emit(inst.op, type, {builder.select(is_number, x, identity)}, inst.immediates);
  Immediates either = inst.immediates;
  either[0] = static_cast<std::uint64_t>(Combine::bit_or);
  const auto any = [&](ValueId flag) { return builder.emit(inst.op, bool_type, {flag}, either); };
  ValueId defined = any(is_number);
  if (inst.op == Op::subgroup_scan && inst.immediates[1] != 0) {
    // The first lane combines nothing, and gets the identity.
    defined = builder.bit_or(defined, builder.op(Op::bit_not, {any(builder.boolean(true))}));
  }
  return builder.select(defined, extreme, builder.real(type, std::nan("")));
}

/// Of an f64, lavapipe's RoundEven takes 1.5 to 1, and its Trunc leaves numbers beyond 2^24 alone.
math::Term round_f64(Op op, math::Term x) {
  const math::Term size = abs(x);
  if (op == Op::trunc) return flip_sign(size.apply(Op::floor), sign_bit(x));
  // Adding 2^52 leaves no room for a fraction.
  return select(size < 0x1p52, flip_sign((size + 0x1p52) - 0x1p52, sign_bit(x)), x);
}

Replacement tighten(Builder& builder, const Inst& inst) {
  if (inst.operands.empty()) return std::nullopt;
  const ValueId x = inst.operands[0];
  const DType type = builder.type(x).scalar;
  if (inst.op == Op::remainder && is_signed_integer(type)) {
    // Vulkan's OpSRem and GLSL's % are undefined for negative operands.
    const ValueId quotient = builder.op(Op::divide, inst.operands);
    return Values{builder.subtract(x, builder.multiply(quotient, inst.operands[1]))};
  }
  if (inst.op == Op::rsqrt && type == DType::f64) {
    const ValueId one = builder.real(builder.type_id(x), 1);
    return Values{builder.op(Op::divide, {one, builder.op(Op::sqrt, {x})})};
  }
  if ((inst.op == Op::rint || inst.op == Op::trunc) && type == DType::f64) {
    return Values{round_f64(inst.op, {builder, x}).id()};
  }
  if ((inst.op == Op::subgroup_reduce || inst.op == Op::subgroup_scan) && is_float(type)) {
    const auto combine = inst.immediate<Combine>(0);
    if (combine == Combine::min || combine == Combine::max) {
      return Values{guard_subgroup_extreme(builder, inst)};
    }
  }
  return std::nullopt;
}

}  // namespace

void tighten_arithmetic(Module& module) { replace_instructions(module, tighten); }

}  // namespace wavekiln::passes
