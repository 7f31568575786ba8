// Interval arithmetic that gives up wherever a result might wrap.
#include "passes/ranges.h"

#include <algorithm>
#include <bit>

namespace wavekiln::passes {

using namespace ir;

namespace {

Bits all_ones(DType type) { return identity_bits(Combine::bit_and, type); }

std::optional<Range> product(Range a, Range b, Bits limit) {
  if (b.high != 0 && a.high > limit / b.high) return std::nullopt;
  return Range{a.low * b.low, a.high * b.high};
}

/// The operations that treat signed and unsigned integers alike.
std::optional<Range> of_bits(Op op, DType type, Range a, Range b) {
  const Bits limit = all_ones(type);
  switch (op) {
    case Op::add:
      if (a.high > limit - b.high) return std::nullopt;
      return Range{a.low + b.low, a.high + b.high};
    case Op::subtract:
      if (a.low < b.high) return std::nullopt;
      return Range{a.low - b.high, a.high - b.low};
    case Op::multiply: return product(a, b, limit);
    case Op::shift_left:
      if (b.high >= 8 * size_of(type)) return std::nullopt;
      return product(a, {Bits{1} << b.low, Bits{1} << b.high}, limit);
    case Op::bit_and: return Range{0, std::min(a.high, b.high)};
    case Op::bit_or:
    case Op::bit_xor: return Range{0, ~Bits{0} >> std::countl_zero(a.high | b.high | 1)};
    case Op::bit_count:
    case Op::leading_zeros: return Range{0, 8 * size_of(type)};
    default: return std::nullopt;
  }
}

/// The others, where no operand is negative.
std::optional<Range> of_naturals(Op op, DType type, Range a, Range b) {
  switch (op) {
    case Op::divide: return b.low == 0 ? Range{0, a.high} : Range{a.low / b.high, a.high / b.low};
    case Op::remainder: return Range{0, b.low == 0 ? a.high : std::min(a.high, b.high - 1)};
    case Op::shift_right:
      return b.high < 8 * size_of(type) ? Range{a.low >> b.high, a.high >> b.low}
                                        : Range{0, a.high};
    case Op::min: return Range{std::min(a.low, b.low), std::min(a.high, b.high)};
    case Op::max: return Range{std::max(a.low, b.low), std::max(a.high, b.high)};
    default: return std::nullopt;
  }
}

}  // namespace

Ranges::Ranges(const Module& module) : module_(module) {
  for_each_inst(module.body, [&](const Inst& inst) {
    if (inst.op == Op::for_ && is_natural(inst.operands[0])) {
      const Bits first = (*this)[inst.operands[0]].low;
      const Bits end = std::min((*this)[inst.operands[1]].high, greatest(inst.operands[1]));
      const Range step = (*this)[inst.operands[2]];
      const bool is_regular =
          first == (*this)[inst.operands[0]].high && step.low == step.high && step.low != 0;
      if (first < end) {
        const Bits short_by = is_regular ? (end - 1 - first) % step.low : 0;
        ranges_[inst.regions[0].params[0]] = Range{first, end - 1 - short_by};
      }
    }
    if (info(inst.op).effect == Effect::pure && !is_float(module.type(inst.result()).scalar)) {
      ranges_[inst.result()] = of_result(inst);
    }
  });
}

Range Ranges::operator[](ValueId value) const {
  return ranges_.get(value).value_or(Range{0, all_ones(module_.type(value).scalar)});
}

Bits Ranges::greatest(ValueId value) const {
  return identity_bits(Combine::min, module_.type(value).scalar);
}

bool Ranges::is_natural(ValueId value) const { return (*this)[value].high <= greatest(value); }

std::optional<Range> Ranges::of_builtin(const Inst& inst) const {
  switch (inst.immediate<Builtin>(0)) {
    case Builtin::local_id: return Range{0, module_.group_size.at(inst.immediate(1)) - 1};
    case Builtin::local_index: return Range{0, module_.group_threads() - 1};
    default: return std::nullopt;
  }
}

std::optional<Range> Ranges::of_arithmetic(const Inst& inst) const {
  const ValueId x = inst.operands.front();
  const ValueId y = inst.operands.back();
  const DType type = module_.type(x).scalar;
  if (const auto range = of_bits(inst.op, type, (*this)[x], (*this)[y])) return range;
  if (is_natural(x) && is_natural(y)) return of_naturals(inst.op, type, (*this)[x], (*this)[y]);
  if (inst.op == Op::max && (is_natural(x) || is_natural(y))) return Range{0, greatest(x)};
  return std::nullopt;
}

std::optional<Range> Ranges::of_result(const Inst& inst) const {
  if (inst.op == Op::constant) return Range{inst.immediates[0], inst.immediates[0]};
  if (inst.op == Op::builtin) return of_builtin(inst);
  if (inst.op == Op::extract) return (*this)[inst.operands[0]];
  if (!is_elementwise(inst.op) || is_float(module_.type(inst.operands[0]).scalar))
    return std::nullopt;
  const ValueId last = inst.operands.back();
  const Range range = (*this)[last];
  switch (inst.op) {
    case Op::select: {
      const Range other = (*this)[inst.operands[1]];
      return Range{std::min(range.low, other.low), std::max(range.high, other.high)};
    }
    case Op::bitcast: return range;
    case Op::convert:
      if (is_natural(last) && range.high <= all_ones(module_.type(inst.result()).scalar))
        return range;
      return std::nullopt;
    default: return of_arithmetic(inst);
  }
}

}  // namespace wavekiln::passes
