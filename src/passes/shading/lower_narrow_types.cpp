// Every result is wrapped into its type's range. What needs only an operand's low bits takes them
// from before the wrapping, so a chain of sums and products is wrapped once.
#include "passes/shading/lower_narrow_types.h"

#include "ir/evaluate.h"
#include "passes/lower_half.h"
#include "passes/shading/retype.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

bool is_narrow(DType type) { return type != DType::boolean && size_of(type) < 4; }

DType held_as(DType type) {
  if (!is_narrow(type)) return type;
  return is_signed_integer(type) ? DType::i32 : DType::u32;
}

class Lowering {
 public:
  Lowering(Builder& builder, const Inst& inst, const FormerTypes& former,
           ValueMap<ValueId>& unwrapped, bool converts_f16)
      : b_(builder),
        inst_(inst),
        unwrapped_(unwrapped),
        to_(b_.types()[former.get(inst.result())].scalar),
        from_(inst.operands.empty() ? to_ : b_.types()[former.get(inst.operands[0])].scalar),
        converts_f16_(converts_f16) {}

  ValueId run() {
    switch (inst_.op) {
      case Op::constant: return constant(inst_.immediates[0]);
      case Op::add:
      case Op::subtract:
      case Op::multiply: return wrap(b_.op(inst_.op, {low_bits(0), low_bits(1)}));
      case Op::negate:
      case Op::bit_not: return wrap(b_.op(inst_.op, {low_bits(0)}));
      case Op::shift_left: return wrap(b_.op(inst_.op, {low_bits(0), inst_.operands[1]}));
      case Op::abs: return wrap(b_.op(inst_.op, inst_.operands));
      case Op::bitcast: return bitcast();
      case Op::convert: return convert();
      case Op::subgroup_reduce:
      case Op::subgroup_scan: return combine();
      default: return no_value;
    }
  }

 private:
  ValueId constant(Bits bits) {
    return b_.integer(b_.type_id(inst_.result()), to_int64(to_, bits));
  }

  [[nodiscard]] ValueId low_bits(std::size_t operand) const {
    const ValueId value = unwrapped_.get(inst_.operands[operand]);
    return value != no_value ? value : inst_.operands[operand];
  }

  ValueId wrap(ValueId value) {
    value = b_.convert(value, held_as(to_));
    unwrapped_[inst_.result()] = value;
    const auto spare = 32 - 8 * static_cast<std::int64_t>(size_of(to_));
    if (!is_signed_integer(to_)) return b_.with_constant(Op::bit_and, value, UINT32_MAX >> spare);
    return b_.with_constant(Op::shift_right, b_.with_constant(Op::shift_left, value, spare), spare);
  }

  ValueId bitcast() {
    if (held_as(from_) != held_as(to_)) return wrap(low_bits(0));
    unwrapped_[inst_.result()] = low_bits(0);
    return inst_.operands[0];
  }

  ValueId convert() {
    const ValueId x = inst_.operands[0];
    if (from_ == to_) return x;
    if (is_float(from_) && is_narrow(from_)) return widen_half(x);
    if (is_float(to_) && is_narrow(to_)) return round_to_half(x);
    if (!is_narrow(to_) || !is_integer(from_)) return b_.convert(x, held_as(to_));
    if (size_of(to_) <= size_of(from_)) return wrap(low_bits(0));
    const bool fits = is_signed_integer(to_) || !is_signed_integer(from_);
    return fits ? b_.convert(x, held_as(to_)) : wrap(x);
  }

  ValueId widen_half(ValueId bits) {
    if (from_ == DType::f16 && converts_f16_) {
      return b_.convert(b_.bitcast(b_.convert(bits, DType::u16), from_), DType::f32);
    }
    // It masks or shifts away whatever stands above.
    return b_.bitcast(widen_bits(b_, from_, low_bits(0)), DType::f32);
  }

  ValueId round_to_half(ValueId x) {
    if (to_ == DType::f16 && converts_f16_) {
      return b_.convert(b_.bitcast(b_.convert(x, to_), DType::u16), DType::u32);
    }
    return narrow_bits(b_, to_, b_.bitcast(x, DType::u32));
  }

  /// The first lane of a scan may get the identity, which for an extreme is the wider type's.
  ValueId combine() {
    const ValueId all =
        b_.emit(inst_.op, b_.type_id(inst_.result()), inst_.operands, inst_.immediates);
    const auto how = inst_.immediate<Combine>(0);
    if (how != Combine::min && how != Combine::max) return wrap(all);
    return b_.op(op_for(how), {all, constant(identity_bits(how, to_))});
  }

  Builder& b_;
  const Inst& inst_;
  ValueMap<ValueId>& unwrapped_;
  DType to_;
  DType from_;
  bool converts_f16_;
};

}  // namespace

void lower_narrow_types(Module& module, bool converts_f16) {
  ValueMap<ValueId> unwrapped;
  retype(
      module,
      [&](TypeId type) {
        return module.types.with_scalar(type, held_as(module.types[type].scalar));
      },
      [&](Builder& builder, const Inst& inst, const FormerTypes& former) {
        return Lowering(builder, inst, former, unwrapped, converts_f16).run();
      });
}

}  // namespace wavekiln::passes
