// Each float operation passes on its operands' errors by its steepest slope, and adds the error
// that docs/language.md allows it. What jumps (rounding, comparing, remainders) gets only exact
// operands, and 16-bit floats get only what is rounded alike on every device.
#include "random/kernels/arithmetic.h"

#include <algorithm>
#include <cmath>

#include "ir/bit_types.h"

namespace wavekiln::test {
namespace {

using namespace ir;

Value added(Pool& pool, const Value& value) {
  pool.add(value);
  return value;
}

Op comparison(Dice& dice) {
  return dice.among({Op::equal, Op::not_equal, Op::less, Op::less_equal});
}

TypeId float_shape(Pool& pool) {
  const DType scalar = pool.float_type();
  return pool.b.types().vector(scalar, pool.dice.one_in(6) ? 2 + pool.dice.below(3) : 1);
}

Value logic(Pool& pool, const Value& x) {
  Builder& b = pool.b;
  if (pool.dice.one_in(3)) return {b.op(Op::bit_not, {x.id}), x.alike};
  const Value y = pool.dice.one_in(5) ? pool.constant(b.type_id(x.id)) : pool.of(b.type_id(x.id));
  const Op op = pool.dice.among({Op::bit_and, Op::bit_or, Op::bit_xor, Op::equal, Op::not_equal});
  return {b.op(op, {x.id, y.id}), x.alike && y.alike};
}

/// Of 1 + |y| where the function has a pole, and of -|y| where it grows without bound.
Value function_of(Pool& pool, const Value& x, const Value& y) {
  Builder& b = pool.b;
  const ValueId magnitude = b.op(Op::abs, {y.id});
  const ValueId falling = b.op(Op::negate, {magnitude});
  const ValueId d = b.add(magnitude, b.real(b.type_id(y.id), 1));
  const double d_size = y.size + 1;
  const double d_error = y.error + d_size;
  const bool fast = b.type(y.id).scalar == DType::f32 && pool.dice.one_in(2);
  // The last ones become long code on most devices.
  switch (pool.dice.below(pool.dice.one_in(3) ? 9 : 3)) {
    case 0: return {b.op(Op::divide, {x.id, d}), false, x.size, x.error + x.size * (d_error + 3)};
    case 1: return {b.op(Op::sqrt, {d}), false, d_size, d_error + 4 * d_size};
    case 2: return {b.op(Op::rsqrt, {d}), false, 1, d_error + 4};
    case 3: return {b.op(fast ? Op::fast_exp2 : Op::exp, {falling}), false, 1, y.error + 13};
    case 4:
      return {b.op(fast ? Op::fast_log2 : Op::log, {d}), false, d_size, 2 * d_error + 8 * d_size};
    case 5:
      return {b.op(fast ? Op::fast_sin : Op::sin, {y.id}), false, 1, y.error + (fast ? 4096 : 5)};
    case 6:
      return {b.op(fast ? Op::fast_cos : Op::cos, {y.id}), false, 1, y.error + (fast ? 4096 : 5)};
    case 7: return {b.op(Op::tanh, {y.id}), false, 1, y.error + 9};
    default: return {b.op(Op::pow, {d, falling}), false, 1, y.size * d_error + y.error + 33};
  }
}

Value smooth_operation(Pool& pool, TypeId type) {
  Builder& b = pool.b;
  const Value x = pool.of(type);
  const Value y = pool.dice.one_in(3) ? pool.constant(type) : pool.of(type);
  const bool half = is_half(b.types()[type].scalar);
  const auto rounded = [&](ValueId id, double size, double error) {
    return Value{id, false, size, half ? 0 : error + size};
  };
  const auto either = [&](ValueId id) {
    return Value{id, false, std::max(x.size, y.size), std::max(x.error, y.error)};
  };
  const double product = x.size * y.size;
  const double product_error = x.size * y.error + y.size * x.error;
  switch (pool.dice.below(half ? 7 : 10)) {
    case 0:
    case 1:
      return rounded(b.op(pool.dice.among({Op::add, Op::subtract}), {x.id, y.id}), x.size + y.size,
                     x.error + y.error);
    case 2: return rounded(b.multiply(x.id, y.id), product, product_error);
    case 3: {
      const Value z = pool.of(type);
      return rounded(b.op(Op::fma, {x.id, y.id, z.id}), product + z.size,
                     product_error + product + z.error);
    }
    case 4: return either(b.op(pool.dice.among({Op::min, Op::max}), {x.id, y.id}));
    case 5: return either(b.op(pool.dice.among({Op::negate, Op::abs}), {x.id}));
    case 6: return either(b.select(pool.condition().id, x.id, y.id));
    case 7:
      return rounded(b.op(Op::divide, {x.id, b.real(type, pool.dice.among({1.0, 4.0, -2.0, 3.0}))}),
                     x.size, x.error + 2 * x.size);
    default: return function_of(pool, x, y);
  }
}

Value jumping_operation(Pool& pool, TypeId type) {
  Builder& b = pool.b;
  const ValueId x = b.multiply(pool.exact(type).id, b.real(type, 0.25));
  if (pool.dice.one_in(8))
    return {b.op(Op::remainder, {x, b.real(type, pool.dice.among({1.5, -2.0}))}), false, 2};
  if (pool.dice.one_in(2))
    return {b.op(pool.dice.among({Op::floor, Op::ceil, Op::trunc, Op::rint}), {x}), false, 32};
  const ValueId y = pool.exact(type).id;
  return {b.select(b.op(comparison(pool.dice), {x, y}), y, x), false, 128};
}

Value from_integer(Pool& pool, TypeId type) {
  Builder& b = pool.b;
  const DType to = b.types()[type].scalar;
  const DType from =
      is_half(to) ? pool.dice.among({DType::boolean, DType::u8, DType::i16}) : pool.integer_type();
  const double size =
      from == DType::boolean ? 1 : std::ldexp(1.0, 8 * static_cast<int>(size_of(from)));
  return {b.convert(pool.of(b.types().with_scalar(type, from)).id, to), false, size,
          is_half(to) ? 0 : size};
}

}  // namespace

Value integer_arithmetic(Pool& pool) {
  Builder& b = pool.b;
  Dice& dice = pool.dice;
  Value x = pool.integer();
  if (dice.one_in(3)) {
    const DType scalar = pool.integer_type();
    x = pool.of(b.types().vector(scalar, dice.one_in(4) ? 2 + dice.below(3) : 1));
  }
  const TypeId type = b.type_id(x.id);
  const DType scalar = b.type(x.id).scalar;
  if (scalar == DType::boolean) return added(pool, logic(pool, x));
  const std::uint32_t kind = dice.below(12);
  if (kind == 0) {
    const Op op = dice.among(
        {Op::negate, Op::abs, Op::bit_not, Op::bit_count, Op::leading_zeros, Op::bit_reverse});
    return added(pool, {b.op(op, {x.id}), x.alike});
  }
  if (kind == 1) {
    const auto other =
        static_cast<DType>(static_cast<int>(scalar) + (is_signed_integer(scalar) ? 1 : -1));
    return added(pool, {b.bitcast(x.id, other), x.alike});
  }
  const Value y = dice.one_in(2) ? pool.constant(type) : pool.of(type);
  const bool alike = x.alike && y.alike;
  if (kind == 2) {
    const Value choice =
        pool.of(dice.one_in(2) ? bool_type : b.types().with_scalar(type, DType::boolean));
    return added(pool, {b.select(choice.id, x.id, y.id), alike && choice.alike});
  }
  const Op op = kind == 3 ? comparison(dice)
                          : dice.among({Op::add, Op::add, Op::subtract, Op::multiply, Op::divide,
                                        Op::remainder, Op::min, Op::max, Op::bit_and, Op::bit_or,
                                        Op::bit_xor, Op::shift_left, Op::shift_right});
  return added(pool, {b.op(op, dice.one_in(5) ? Values{y.id, x.id} : Values{x.id, y.id}), alike});
}

Value float_arithmetic(Pool& pool) {
  const TypeId type = float_shape(pool);
  const std::uint32_t kind = pool.dice.below(8);
  if (kind == 0) return added(pool, from_integer(pool, type));
  return added(pool, kind == 1 ? jumping_operation(pool, type) : smooth_operation(pool, type));
}

Value subgroup_operation(Pool& pool, ValueId local_index) {
  Builder& b = pool.b;
  Dice& dice = pool.dice;
  const auto reduce = [&](Combine combine, ValueId x) {
    return b.emit(Op::subgroup_reduce, b.type_id(x), {x}, immediates(combine));
  };
  const std::uint32_t kind = dice.below(8);
  if (kind == 0) {
    return added(pool, {b.emit(Op::subgroup_ballot, b.types().vector(DType::u32, 2),
                               {pool.condition().id})});
  }
  if (kind == 1) {
    const ValueId x = pool.condition().id;
    return added(pool,
                 {reduce(dice.among({Combine::bit_and, Combine::bit_or, Combine::bit_xor}), x)});
  }
  if (kind == 2) {
    // These sums are exact in any order.
    const ValueId x = pool.exact(scalar_type(pool.float_type())).id;
    return added(
        pool, {reduce(dice.among({Combine::add, Combine::min, Combine::max}), x), false, 128 * 64});
  }
  const TypeId type = scalar_type(pool.integer_type());
  const ValueId x = pool.of(type).id;
  if (kind == 3) {
    // The thread's own lane and the last that is active are the two that are certain to be.
    const ValueId own = b.with_constant(Op::remainder, local_index, b.module().subgroup_size);
    const ValueId last = reduce(Combine::max, own);
    return added(
        pool, {b.emit(Op::subgroup_shuffle, type, {x, b.select(pool.condition().id, own, last)})});
  }
  const auto combine = static_cast<Combine>(dice.below(7));
  return added(
      pool, {kind < 6 ? reduce(combine, x)
                      : b.emit(Op::subgroup_scan, type, {x}, immediates(combine, dice.below(2)))});
}

ValueId integer_from_floats(Pool& pool) {
  Builder& b = pool.b;
  const DType from = pool.float_type();
  const DType bits = is_half(from) ? DType::u16 : from == DType::f32 ? DType::u32 : DType::u64;
  ValueId x = no_value;
  if (pool.dice.one_in(2)) {
    x = pool.exact(scalar_type(from)).id;
  } else {
    // Any bits, NaNs and infinities among them.
    x = b.bitcast(b.with_constant(Op::multiply, pool.of(scalar_type(bits)).id, 0x1E3779B97F4A7C15),
                  from);
  }
  return b.convert(x, pool.integer_type());
}

}  // namespace wavekiln::test
