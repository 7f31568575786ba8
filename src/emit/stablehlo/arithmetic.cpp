// Element-wise operations, with the meaning that ir/evaluate.cpp gives them.
#include <algorithm>
#include <numbers>

#include "emit/stablehlo/arrays.h"
#include "ir/bit_types.h"
#include "support/error.h"

namespace wavekiln::emit::stablehlo {
namespace {

using ir::Op;

bool is_comparison(Op op) { return ir::info(op).rule == ir::Rule::comparison; }
bool is_sum(Op op) { return op == Op::add || op == Op::subtract; }
/// Whether the laws of powers apply to it.
bool is_power(Op op) {
  return std::ranges::count(
             std::array{Op::multiply, Op::divide, Op::sqrt, Op::rsqrt, Op::exp, Op::log, Op::pow},
             op) != 0;
}

std::string_view name_of(Op op, DType type) {
  switch (op) {
    case Op::min: return "minimum";
    case Op::max: return "maximum";
    case Op::shift_right:
      return is_signed_integer(type) ? "shift_right_arithmetic" : "shift_right_logical";
    case Op::bit_count: return "popcnt";
    case Op::leading_zeros: return "count_leading_zeros";
    case Op::exp: return "exponential";
    case Op::fast_sin:
    case Op::sin: return "sine";
    case Op::fast_cos:
    case Op::cos: return "cosine";
    case Op::pow: return "power";
    case Op::rint: return "round_nearest_even";
    case Op::bitcast: return "bitcast_convert";
    default: return ir::info(op).name;
  }
}

std::string direction_of(Op op) {
  return text("comparison_direction = #stablehlo<comparison_direction {}>",
              op == Op::equal       ? "EQ"
              : op == Op::not_equal ? "NE"
              : op == Op::less      ? "LT"
                                    : "LE");
}

/// The operand that is the result, where the other is a constant that decides nothing or all.
std::optional<Array> shortcut(Op op, const Array& a, const Array& b) {
  if (a.type == DType::boolean && (op == Op::bit_and || op == Op::bit_or)) {
    const ir::Bits decisive = op == Op::bit_or ? 1 : 0;
    if (a.constant) return a.is(decisive) ? a : b;
    if (b.constant) return b.is(decisive) ? b : a;
  }
  if (!is_integer(a.type)) return std::nullopt;
  if (op == Op::add && (a.is(0) || b.is(0))) return a.is(0) ? b : a;
  if (op == Op::multiply && (a.is(0) || b.is(0))) return a.is(0) ? a : b;
  if (op == Op::multiply && a.is(1)) return b;
  if ((op == Op::multiply || op == Op::divide) && b.is(1)) return a;
  if ((op == Op::shift_left || op == Op::shift_right) && b.is(0)) return a;
  return std::nullopt;
}

}  // namespace

Array Arrays::native(std::string_view name, const std::vector<Array>& operands, DType result,
                     std::string_view attributes) {
  Dims dims = uniform;
  for (const Array& operand : operands) dims = united(dims, operand.dims);
  Tensors tensors;
  for (const Array& operand : operands) tensors.push_back(spread(operand, dims));
  return {writer.op(name, tensors, result, sides_of(dims), attributes), dims};
}

Array Arrays::select(const Array& condition, const Array& a, const Array& b) {
  if (condition.constant) return condition.is(0) ? b : a;
  return a.name == b.name && a.dims == b.dims ? a : native("select", {condition, a, b}, a.type);
}

Array Arrays::apply(Op op, const Array& a, const Array& b) {
  return apply(op, {a, b}, is_comparison(op) ? DType::boolean : a.type);
}

Array Arrays::apply(Op op, const std::vector<Array>& operands, DType result) {
  const Array& a = operands.front();
  const Array& b = operands.back();
  if (op == Op::select) return select(a, operands[1], b);
  if (const std::optional<Array> known = work_out(op, operands, result)) return *known;
  Condition condition;
  if (is_comparison(op) && a.affine && b.affine) {
    condition = compare(op, a.type, *a.affine, *b.affine);
    if (condition.always) return boolean(*condition.always);
  } else if (result == DType::boolean) {
    if (op == Op::bit_and) condition.holds = intersection(a.holds, b.holds);
    if (op == Op::bit_or) condition.fails = intersection(a.fails, b.fails);
    if (op == Op::bit_not) condition = {.holds = a.fails, .fails = a.holds};
  }
  Array computed = compute(op, operands, result);
  computed.holds = condition.holds;
  computed.fails = condition.fails;
  return computed;
}

std::optional<Array> Arrays::work_out(Op op, const std::vector<Array>& operands, DType result) {
  const Array& a = operands.front();
  const Array& b = operands.back();
  if ((op == Op::convert || op == Op::bitcast) && a.type == result) return a;
  if (std::ranges::all_of(operands, [](const Array& x) { return x.constant.has_value(); })) {
    std::array<ir::Bits, 3> bits{};
    for (std::size_t i = 0; i < operands.size(); ++i) bits[i] = operands[i].constant.value_or(0);
    return constant(result, ir::evaluate(op, a.type, result, bits[0], bits[1], bits[2]));
  }
  if (is_integer(result) && a.affine && b.affine) {
    if (const auto form = combine(op, a.type, result, *a.affine, *b.affine))
      return affine(result, *form);
  }
  return shortcut(op, a, b);
}

Array Arrays::compute(Op op, const std::vector<Array>& operands, DType result) {
  const Array& a = operands.front();
  const Array& b = operands.back();
  const DType type = a.type;
  const auto real = [&](double value) { return constant(type, ir::bits_of(type, value)); };
  const auto unary = [&](Op other, const Array& x) { return apply(other, {x}, type); };
  if (op == Op::convert && result == DType::boolean)
    return apply(Op::not_equal, a, constant(type, 0));
  if (op == Op::convert && (ir::is_half(type) || ir::is_half(result)) && type != DType::f32 &&
      result != DType::f32) {
    return convert(convert(a, DType::f32), result);
  }
  if (is_comparison(op)) return native("compare", operands, result, direction_of(op));
  if ((op == Op::min || op == Op::max) && is_float(type)) {
    // StableHLO's own give a NaN if either is one.
    const Array beaten = op == Op::min ? apply(Op::less, b, a) : apply(Op::less, a, b);
    return select(apply(Op::bit_or, apply(Op::not_equal, a, a), beaten), b, a);
  }
  if (!is_float(type) && !is_signed_integer(type)) {
    if (op == Op::abs) return a;
    if (op == Op::negate) return apply(Op::subtract, integer(type, 0), a);
  }
  switch (op) {
    case Op::fma: return apply(Op::add, apply(Op::multiply, a, operands[1]), b);
    case Op::trunc:
      return select(apply(Op::less, a, real(0)), unary(Op::ceil, a), unary(Op::floor, a));
    case Op::fast_exp2: return unary(Op::exp, apply(Op::multiply, a, real(std::numbers::ln2)));
    case Op::fast_log2: return apply(Op::multiply, unary(Op::log, a), real(std::numbers::log2e));
    case Op::bit_reverse:
      return bitcast(reverse_bits(bitcast(a, unsigned_type(size_of(type)))), type);
    default: break;
  }
  Array computed = native(name_of(op, type), fenced(op, operands), result);
  computed.made_by = op;
  return computed;
}

/// XLA treats floats as real numbers: it turns (x + 1) - 1 and log(exp(x)) into x. Rounding an f32
/// to more bits than it has changes nothing, and hides where the value came from.
std::vector<Array> Arrays::fenced(Op op, std::vector<Array> operands) {
  const bool with_constant = operands.front().constant || operands.back().constant;
  for (Array& x : operands) {
    const bool tempts =
        is_sum(op) ? is_sum(x.made_by) && with_constant : is_power(op) && is_power(x.made_by);
    if (x.type == DType::f32 && tempts) {
      x = {writer.op("reduce_precision", {x}, x.type, x.sides,
                     "exponent_bits = 8 : i32, mantissa_bits = 24 : i32"),
           x.dims};
    }
  }
  return operands;
}

/// Swaps halves, then the halves of each half, and so on.
Array Arrays::reverse_bits(const Array& x) {
  Array bits = x;
  std::uint64_t lower = ~std::uint64_t{0} >> (64 - 8 * size_of(x.type));
  for (auto half = static_cast<std::int64_t>(4 * size_of(x.type)); half > 0; half /= 2) {
    lower ^= lower << half;
    const Array mask = integer(x.type, static_cast<std::int64_t>(lower));
    bits = apply(Op::bit_or, apply(Op::shift_left, both(bits, mask), half),
                 both(apply(Op::shift_right, bits, half), mask));
  }
  return bits;
}

}  // namespace wavekiln::emit::stablehlo
