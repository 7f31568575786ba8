// Picks values, and fits them to the type that is wanted.
#include "random/kernels/pool.h"

#include <algorithm>
#include <cmath>

#include "ir/bit_types.h"
#include "ir/evaluate.h"
#include "random/kernels/random_kernel.h"

namespace wavekiln::test {

using namespace ir;

static_assert(float_tolerance == 2 * settled_error);

Value Pool::settled(ValueId id) const {
  return {id, false, settled_size, is_half(b.type(id).scalar) ? 0 : settled_error};
}

DType Pool::integer_type() {
  using enum DType;
  return dice.among({u32, u32, u32, u32, i32, i32, i32, i8, u8, i16, u16, i64, u64});
}

DType Pool::float_type() {
  using enum DType;
  return dice.among({f32, f32, f32, device.supports(f64) ? f64 : f32, f16, bf16});
}

TypeId Pool::number_type() {
  const DType scalar = dice.one_in(3) ? float_type() : integer_type();
  return b.types().vector(scalar, dice.one_in(5) ? 2 + dice.below(3) : 1);
}

Value Pool::integer() {
  std::size_t place = values_.size() - 1 - dice.below(dice.one_in(2) ? values_.size() : 3);
  while (is_float(b.type(values_[place].id).scalar)) --place;
  return values_[place];
}

Value Pool::selector() {
  const auto alike =
      std::find_if(values_.begin() + dice.below(values_.size()), values_.end(),
                   [&](const Value& it) { return it.alike && is_integer(b.type(it.id).scalar); });
  return reshape(dice.one_in(2) && alike != values_.end() ? *alike : integer(), u32_type);
}

Value Pool::condition() {
  if (const Value recent = integer(); b.type(recent.id).scalar == DType::boolean)
    return reshape(recent, bool_type);
  const Value x = selector();
  const std::uint32_t span = 2U << dice.below(6);
  const ValueId tested = dice.one_in(3) ? x.id : b.with_constant(Op::bit_and, x.id, span - 1);
  const ValueId bound = b.u32(dice.one_in(2) ? span / 2 : dice.below(span));
  const Value holds{dice.one_in(2) ? b.less(tested, bound) : b.op(Op::less_equal, {bound, tested}),
                    x.alike};
  // Kept, so that it may be tested again where its outcome is known.
  if (dice.one_in(4)) add(holds);
  return holds;
}

Value Pool::reshape(Value value, TypeId type) {
  const Type& from = b.type(value.id);
  const Type& to = b.types()[type];
  if (from.width() != to.width()) {
    Values parts;
    for (std::uint32_t i = 0; i < to.width(); ++i) {
      ValueId part = b.extract(value.id, dice.below(from.width()));
      if (i > 0 && from.scalar != DType::boolean) {
        part = is_float(from.scalar)
                   ? b.multiply(part, b.real(b.type_id(part), std::ldexp(-1, -static_cast<int>(i))))
                   : b.with_constant(Op::add, part, i * 37);
      }
      parts.push_back(part);
    }
    value.id = b.compose(parts);
  }
  value.id = b.convert(value.id, to.scalar);
  return value;
}

Value Pool::constant(TypeId type) {
  const DType scalar = b.types()[type].scalar;
  if (is_float(scalar))
    return {b.real(type, dice.among({1.0, -1.0, 0.0, -0.0, 0.5, 2.0, 0.75})), true, 2};
  const Bits greatest = identity_bits(Combine::min, scalar);
  const Bits bits = dice.among<Bits>({0, 1, 1, 2, 3, 4, 7, 8, 16, 31, 32, 48, 63, 255, ~Bits{0},
                                      ~Bits{15}, greatest, greatest + 1, dice.bits()});
  return {b.constant_bits(type, bits & identity_bits(Combine::bit_and, scalar)), true};
}

Value Pool::exact(TypeId type) {
  const ValueId small = of(b.types().with_scalar(type, DType::i8)).id;
  return {b.convert(small, b.types()[type].scalar), false, 128};
}

Value Pool::settle(Value value) {
  double scale = 1;
  while (value.size * scale > settled_size || value.error * scale > settled_error) scale /= 2;
  if (scale == 1) return value;
  return {b.multiply(value.id, b.real(b.type_id(value.id), scale)), false, value.size * scale,
          value.error * scale};
}

/// A 16-bit float is made only from what is the same on every device, so it is too.
Value Pool::real(TypeId type) {
  const DType to = b.types()[type].scalar;
  for (std::size_t place = values_.size(); place-- > 0;) {
    const DType from = b.type(values_[place].id).scalar;
    const bool narrows = from == DType::f64 && to == DType::f32;
    if ((from != to && !is_half(from) && !narrows) || dice.one_in(3)) continue;
    Value value = reshape(settle(values_[place]), type);
    if (narrows) value.error = value.size;
    return value;
  }
  return settle(exact(type));
}

Value Pool::of(TypeId type) {
  if (is_float(b.types()[type].scalar)) return real(type);
  return type == bool_type ? condition() : reshape(integer(), type);
}

}  // namespace wavekiln::test
