// Interval arithmetic. Each result is widened, so that it holds the exact value as well as any
// device's rounding of it, whether or not a product is fused with a sum.
#include "passes/float_ranges.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <span>

#include "ir/evaluate.h"

namespace wavekiln::passes {
namespace {

using namespace ir;
using Known = std::optional<FloatRange>;

/// Several times the error that Vulkan allows a division.
constexpr double slack = 0x1p-19;

bool is_finite(FloatRange x) { return x.low >= -FLT_MAX && x.high <= FLT_MAX; }

/// An operand that is flushed to zero moves a result by no more than `flushed`.
Known rounded(FloatRange x, double flushed = 2.0 * FLT_MIN) {
  x = {x.low - std::abs(x.low) * slack - flushed, x.high + std::abs(x.high) * slack + flushed};
  return is_finite(x) ? x : FloatRange{-HUGE_VAL, HUGE_VAL};
}

double magnitude(FloatRange x) { return std::max(-x.low, x.high); }

Known sum(FloatRange x, FloatRange y) { return rounded({x.low + y.low, x.high + y.high}); }

Known product(FloatRange x, FloatRange y) {
  const auto [low, high] =
      std::minmax({x.low * y.low, x.low * y.high, x.high * y.low, x.high * y.high});
  return rounded({low, high}, (1 + magnitude(x) + magnitude(y)) * FLT_MIN);
}

/// A NaN loses, so one number is enough.
Known of_choice(Op op, Known x, Known y) {
  if (!x && !y) return std::nullopt;
  const FloatRange a = x.value_or(FloatRange{-HUGE_VAL, HUGE_VAL});
  const FloatRange b = y.value_or(FloatRange{-HUGE_VAL, HUGE_VAL});
  return op == Op::min ? FloatRange{std::min(a.low, b.low), std::min(a.high, b.high)}
                       : FloatRange{std::max(a.low, b.low), std::max(a.high, b.high)};
}

Known of_finite(Op op, const std::array<FloatRange, 3>& operands) {
  const auto& [x, y, z] = operands;
  switch (op) {
    case Op::floor:
    case Op::ceil:
    case Op::trunc:
    case Op::rint: return FloatRange{std::floor(x.low), std::ceil(x.high)};
    case Op::negate: return FloatRange{-x.high, -x.low};
    case Op::abs: return FloatRange{0, magnitude(x)};
    case Op::add: return sum(x, y);
    case Op::subtract: return sum(x, {-y.high, -y.low});
    case Op::multiply: return product(x, y);
    case Op::fma: {
      const Known first = product(x, y);
      return first && is_finite(*first) ? sum(*first, z) : std::nullopt;
    }
    case Op::divide:
      // Some devices multiply by a reciprocal, which has to be a normal number.
      if (y.low < 0x1p-100 || y.high > 0x1p100) return std::nullopt;
      return product(x, {1 / y.high, 1 / y.low});
    default: return std::nullopt;
  }
}

Known any_of(std::span<const ValueId> values, const FloatRanges& ranges) {
  FloatRange all{HUGE_VAL, -HUGE_VAL};
  for (const ValueId value : values) {
    const Known range = ranges.get(value);
    if (!range) return std::nullopt;
    all = {std::min(all.low, range->low), std::max(all.high, range->high)};
  }
  return all;
}

Known of_result(const Module& module, const Inst& inst, const FloatRanges& ranges) {
  switch (inst.op) {
    case Op::constant: {
      const double value = to_double(DType::f32, inst.immediates[0]);
      return std::isnan(value) ? std::nullopt : Known({value, value});
    }
    case Op::convert: {
      const DType from = module.type(inst.operands[0]).scalar;
      if (!is_integer(from)) return std::nullopt;
      const double past = std::ldexp(1.0, static_cast<int>(size_of(from)) * 8);
      return is_signed_integer(from) ? FloatRange{-past / 2, past / 2} : FloatRange{0, past};
    }
    case Op::broadcast:
    case Op::compose:
    case Op::extract:
    case Op::shuffle: return any_of(inst.operands, ranges);
    case Op::select: return any_of(std::span(inst.operands).subspan(1), ranges);
    case Op::min:
    case Op::max:
      return of_choice(inst.op, ranges.get(inst.operands[0]), ranges.get(inst.operands[1]));
    default: break;
  }
  if (!is_elementwise(inst.op)) return std::nullopt;
  std::array<FloatRange, 3> operands;
  for (std::size_t i = 0; i < inst.operands.size(); ++i) {
    const Known range = ranges.get(inst.operands[i]);
    if (!range || !is_finite(*range)) return std::nullopt;
    operands.at(i) = *range;
  }
  return of_finite(inst.op, operands);
}

}  // namespace

FloatRanges find_float_ranges(const Module& module) {
  FloatRanges ranges;
  for_each_inst(module.body, [&](const Inst& inst) {
    if (inst.results.size() != 1 || module.type(inst.result()).scalar != DType::f32) return;
    if (const Known range = of_result(module, inst, ranges)) ranges[inst.result()] = range;
  });
  return ranges;
}

}  // namespace wavekiln::passes
