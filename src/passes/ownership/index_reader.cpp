// Sums, differences and products wrap, so they need no care. All else asks for exact operands, and
// gives an unknown if those may have wrapped.
#include "passes/ownership/index_reader.h"

#include <algorithm>
#include <bit>

namespace wavekiln::passes::ownership {
namespace {

using namespace ir;
using Kind = Source::Kind;

/// A longer chain of arithmetic is no index, and must not exhaust the stack.
constexpr unsigned deepest = 200;

int bits_in(DType type) { return type == DType::boolean ? 1 : static_cast<int>(size_of(type)) * 8; }

/// For 64 bits, the part of them in which sums are trusted.
Interval numbers_of(DType type) {
  const bool negative = is_signed_integer(type);
  const int bits = bits_in(type) - (negative ? 1 : 0);
  const Number end = bits > 32 ? Interval::far - 1 : Number{1} << bits;
  return {negative ? -end : 0, end - 1};
}

Number nearest_to_zero(Number number, DType type) {
  if (type == DType::boolean) return number;
  const int spare = 64 - bits_in(type);
  return static_cast<Number>(static_cast<Bits>(number) << spare) >> spare;
}

Sum constant(DType type, Bits bits) {
  return Sum(nearest_to_zero(static_cast<Number>(bits), type));
}

Bits bits_of_constant(DType type, const Sum& sum) {
  return static_cast<Bits>(sum.constant) & (~Bits{0} >> (64 - bits_in(type)));
}

bool is_power_of_two(Number number) {
  return number > 0 && std::has_single_bit(static_cast<Bits>(number));
}

}  // namespace

IndexReader::IndexReader(const Survey& survey, Sources& sources, const Size3& groups,
                         std::span<const Bits> scalars)
    : survey_(&survey), groups_(groups), scalars_(scalars), facts_(sources) {
  for (unsigned axis = 0; axis < 3; ++axis) {
    const Number threads = Number{groups[axis]} * survey.module.group_size[axis];
    facts_.assume(Sum(sources.intern({Kind::coordinate, axis})),
                  {0, survey.asked[axis] ? threads - 1 : 0});
  }
}

DType IndexReader::type_of(Scalar scalar) const {
  return survey_->module.type(scalar.value).scalar;
}

IndexReader::Scalar IndexReader::operand(const Inst& inst, std::size_t index, Scalar result) const {
  const ValueId value = inst.operands[index];
  return {value, survey_->module.type(value).width() == 1 ? 0 : result.lane};
}

Sum IndexReader::read(const Address& address) {
  Sum bytes(address.offset);
  for (const auto& [value, stride, count] : address.indices) {
    Sum index = wrapping({value});
    // An index within a buffer is below 2^31, so only one number of these can stand for it.
    const Interval range = facts_.range(index);
    const bool wide = bits_in(type_of({value})) == 64;
    if (wide ? !range.is_bounded() : !range.within({INT32_MIN, UINT32_MAX})) {
      index = unknown({value});
    }
    if (count != 0) facts_.assume(index, {0, count - 1});
    bytes.add(index, stride);
  }
  bytes = facts_.recombined(bytes);
  // This bounds a loop whose end is loaded.
  if (facts_.range(bytes).high > INT32_MAX) facts_.assume(bytes, {0, INT32_MAX});
  return bytes;
}

Sum IndexReader::unknown(Scalar scalar, Interval bounds) {
  const std::uint64_t id = std::uint64_t{scalar.lane} << 32 | static_cast<Bits>(scalar.value);
  Sum sum(facts_.sources().intern({Kind::data, id}));
  facts_.assume(sum, bounds);
  if (bits_in(type_of(scalar)) < 64) facts_.assume(sum, numbers_of(type_of(scalar)));
  const Range known = survey_->ranges[scalar.value];
  if (survey_->ranges.is_natural(scalar.value) && known.high < Bits{Interval::far}) {
    facts_.assume(sum, {static_cast<Number>(known.low), static_cast<Number>(known.high)});
  }
  return sum;
}

Sum IndexReader::wrapping(Scalar scalar) {
  if (const auto known = sums_.find(scalar); known != sums_.end()) return known->second;
  std::optional<Sum> found;
  if (++depth_ < deepest) {
    if (const Inst* const inst = survey_->definitions.get(scalar.value)) {
      found = result(*inst, scalar);
    } else {
      found = survey_->counters.contains(scalar.value) ? counter(scalar.value)
                                                       : parameter(scalar.value);
    }
  }
  --depth_;
  if (found) found = facts_.recombined(*found);
  if (!found || !found->is_modest()) return sums_[scalar] = unknown(scalar);
  Sum reduced(nearest_to_zero(found->constant, type_of(scalar)));
  for (const auto& [digit, factor] : found->terms) {
    reduced.add(Sum(digit), nearest_to_zero(factor, type_of(scalar)));
  }
  return sums_[scalar] = reduced;
}

std::optional<Sum> IndexReader::exact(Scalar scalar) {
  Sum sum = wrapping(scalar);
  const DType type = type_of(scalar);
  if (facts_.range(sum).within(numbers_of(type))) return sum;
  if (bits_in(type) == 64) return std::nullopt;
  sum.constant += Number{1} << bits_in(type);
  return facts_.range(sum).within(numbers_of(type)) ? sum : unknown(scalar);
}

std::optional<Sum> IndexReader::parameter(ValueId value) {
  const std::vector<Param>& params = survey_->module.params;
  const auto found = std::ranges::find(params, value, &Param::value);
  if (found == params.end()) return std::nullopt;
  return constant(type_of({value}), scalars_[static_cast<std::size_t>(found - params.begin())]);
}

std::optional<Sum> IndexReader::counter(ValueId value) {
  const Counter& counter = survey_->counters.at(value);
  const Values& params = counter.loop->regions[0].params;
  const Sum trips(facts_.sources().intern({Kind::trip, static_cast<Bits>(counter.loop->label)}));
  const Sum step = wrapping({counter.step});
  if (counter.loop->op == Op::loop || value != params[0]) {
    // Any other counter may be the one that ends the loop.
    for (const ValueId param : params) {
      const auto other = survey_->counters.find(param);
      if (other != survey_->counters.end()) bound_trips(other->second, trips);
    }
    if (!step.is_constant()) return std::nullopt;
    return wrapping({counter.first}).add(trips, step.constant);
  }
  const std::optional<Sum> first = exact({counter.first});
  if (!first) return std::nullopt;
  bound_trips(counter, trips);
  Sum index = step.is_constant() && step.constant > 0
                  ? Sum(*first).add(trips, step.constant)
                  : unknown({value}, {facts_.range(*first).low, Interval::far});
  for (const Sum& end : limits(counter.end, Op::min)) {
    facts_.assume(Sum(index).add(end, -1), {-Interval::far, -1});
  }
  return index;
}

void IndexReader::bound_trips(const Counter& counter, const Sum& trips) {
  facts_.assume(trips, {0, Interval::far});
  if (counter.end == no_value || is_float(type_of({counter.end}))) return;
  const Sum step = wrapping({counter.step});
  const std::optional<Sum> first = exact({counter.first});
  const std::optional<Sum> end = exact({counter.end});
  if (!first || !end || !step.is_constant() || step.constant <= 0) return;
  Number room = facts_.range(Sum(*end).add(*first, -1)).high - 1;
  if (counter.loop->op == Op::loop) {
    if (facts_.range(*end).high + step.constant > numbers_of(type_of({counter.end})).high) return;
    room = std::max<Number>(room + step.constant, 0);  // The trip that finds the end.
  }
  if (room < Interval::far - 1) facts_.assume(Sum().add(trips, step.constant), {0, room});
}

std::optional<Sum> IndexReader::result(const Inst& inst, Scalar scalar) {
  switch (inst.op) {
    case Op::constant: return constant(type_of(scalar), inst.immediates[0]);
    case Op::builtin: return builtin(inst.immediate<Builtin>(0), inst.immediate(1));
    case Op::compose: return wrapping({inst.operands[scalar.lane]});
    case Op::extract: return wrapping({inst.operands[0], inst.immediate(0)});
    default: break;
  }
  // A device may round floats in its own way, so even those of the launch are unknown.
  const auto is_real = [&](ValueId value) { return is_float(type_of({value})); };
  if (!is_elementwise(inst.op) || std::ranges::any_of(inst.operands, is_real)) return std::nullopt;
  if (std::optional<Sum> number = folded(inst, scalar)) return number;
  if (inst.op == Op::select || inst.op == Op::min || inst.op == Op::max) {
    return choice(inst, scalar);
  }
  return type_of(scalar) == DType::boolean ? std::nullopt : arithmetic(inst, scalar);
}

Sum IndexReader::builtin(Builtin which, unsigned axis) {
  const Size3& size = survey_->module.group_size;
  Sum global(facts_.sources().intern({Kind::coordinate, axis}));
  switch (which) {
    case Builtin::global_id: return global;
    case Builtin::group_id: return facts_.divide(global, size[axis]).first;
    case Builtin::local_id: return facts_.divide(global, size[axis]).second;
    case Builtin::group_count: return Sum(groups_[axis]);
    case Builtin::local_index: break;
  }
  Sum index;
  for (unsigned side = 3; side-- > 0;) {
    index = Sum().add(index, size[side]);
    if (size[side] > 1) index.add(builtin(Builtin::local_id, side));
  }
  return index;
}

std::optional<Sum> IndexReader::folded(const Inst& inst, Scalar scalar) {
  std::array<Bits, 3> bits{};
  for (std::size_t i = 0; i < inst.operands.size(); ++i) {
    const Sum sum = wrapping(operand(inst, i, scalar));
    if (!sum.is_constant()) return std::nullopt;
    bits.at(i) = bits_of_constant(type_of({inst.operands[i]}), sum);
  }
  const DType type = type_of(scalar);
  return constant(
      type, evaluate(inst.op, type_of({inst.operands.back()}), type, bits[0], bits[1], bits[2]));
}

std::optional<Sum> IndexReader::arithmetic(const Inst& inst, Scalar scalar) {
  const Scalar left = operand(inst, 0, scalar);
  const Scalar right = operand(inst, inst.operands.size() - 1, scalar);
  Sum a = wrapping(left);
  Sum b = wrapping(right);
  const int bits = bits_in(type_of(scalar));
  const Number power = Number{1} << std::min<Number>(b.constant & (bits - 1), 56);
  switch (inst.op) {
    case Op::add: return a.add(b);
    case Op::subtract: return a.add(b, -1);
    case Op::negate: return Sum().add(a, -1);
    case Op::bit_not: return Sum(-1).add(a, -1);
    case Op::bitcast: return a;
    case Op::convert: return bits <= bits_in(type_of(left)) ? a : exact(left);
    case Op::bit_and:
    case Op::bit_or:
    case Op::bit_xor:
      if (std::optional<Sum> sum = bitwise(inst.op, left, right)) return sum;
      return bitwise(inst.op, right, left);
    case Op::multiply:
      if (a.is_constant()) std::swap(a, b);
      break;
    default: break;
  }
  if (!b.is_constant()) return std::nullopt;
  switch (inst.op) {
    case Op::multiply: return Sum().add(a, b.constant);
    case Op::shift_left: return Sum().add(a, power);
    case Op::shift_right: return division(left, power, false);
    case Op::divide: return division(left, b.constant, false);
    case Op::remainder: return division(left, b.constant, true);
    default: return std::nullopt;
  }
}

std::optional<Sum> IndexReader::division(Scalar dividend, Number divisor, bool gives_remainder) {
  const std::optional<Sum> sum = exact(dividend);
  if (!sum || divisor < 0 || facts_.range(*sum).low < 0) return std::nullopt;
  if (divisor == 0) return gives_remainder ? *sum : Sum();
  auto [quotient, remainder] = facts_.divide(*sum, divisor);
  return gives_remainder ? remainder : quotient;
}

std::optional<Sum> IndexReader::bitwise(Op op, Scalar a, Scalar b) {
  Sum left = wrapping(a);
  const Sum right = wrapping(b);
  if (op == Op::bit_and) {
    if (!right.is_constant()) return std::nullopt;
    if (is_power_of_two(right.constant + 1)) return division(a, right.constant + 1, true);
    if (!is_power_of_two(-right.constant)) return std::nullopt;
    const std::optional<Sum> quotient = division(a, -right.constant, false);
    return quotient ? std::optional(Sum().add(*quotient, -right.constant)) : std::nullopt;
  }
  // Bits that do not meet are added.
  auto used = static_cast<Bits>(left.constant);
  for (const auto& [digit, factor] : left.terms) used |= static_cast<Bits>(factor);
  const Interval free{0, (Number{1} << std::countr_zero(used | Bits{1} << 55)) - 1};
  if (!facts_.range(right).within(free)) return std::nullopt;
  return left.add(right);
}

std::optional<Sum> IndexReader::choice(const Inst& inst, Scalar scalar) {
  const std::size_t count = inst.operands.size();
  const Scalar yes = operand(inst, count - 2, scalar);
  const Scalar no = operand(inst, count - 1, scalar);
  if (inst.op == Op::select) {
    const Sum condition = wrapping(operand(inst, 0, scalar));
    if (condition.is_constant()) return wrapping(condition.constant != 0 ? yes : no);
    const Sum step = wrapping(yes).add(wrapping(no), -1);
    if (step.is_constant()) return wrapping(no).add(condition, step.constant);
  }
  const std::optional<Sum> a = exact(yes);
  const std::optional<Sum> b = exact(no);
  if (!a || !b) return std::nullopt;
  const Interval lead = facts_.range(Sum(*a).add(*b, -1));
  if (inst.op != Op::select && (lead.high <= 0 || lead.low >= 0)) {
    return (lead.high <= 0) == (inst.op == Op::min) ? a : b;
  }
  const Interval x = facts_.range(*a);
  const Interval y = facts_.range(*b);
  return unknown(scalar,
                 {inst.op == Op::max ? std::max(x.low, y.low) : std::min(x.low, y.low),
                  inst.op == Op::min ? std::min(x.high, y.high) : std::max(x.high, y.high)});
}

std::vector<Sum> IndexReader::limits(ValueId value, Op extreme) {
  Values values{value};
  const Inst* const inst = survey_->definitions.get(value);
  if (inst != nullptr && inst->op == extreme) {
    values.insert(values.end(), inst->operands.begin(), inst->operands.end());
  }
  std::vector<Sum> sums;
  for (const ValueId each : values) {
    if (std::optional<Sum> sum = exact({each})) sums.push_back(std::move(*sum));
  }
  return sums;
}

void IndexReader::assume_order(ValueId small, ValueId large, Number gap) {
  const DType type = type_of({small});
  const Interval naturals{0, INT32_MAX};
  // `i - 1 < n` of unsigned numbers also says that the difference did not wrap.
  if (!is_signed_integer(type) && bits_in(type) >= 32 &&
      facts_.range(wrapping({large})).within(naturals) &&
      facts_.range(wrapping({small})).within({INT32_MIN, INT32_MAX})) {
    facts_.assume(wrapping({small}), naturals);
  }
  const std::vector<Sum> lows = limits(small, Op::max);
  for (const Sum& high : limits(large, Op::min)) {
    for (const Sum& low : lows) facts_.assume(Sum(high).add(low, -1), {gap, Interval::far});
  }
}

void IndexReader::assume(ValueId condition, bool holds) {
  const Number truth = holds ? 1 : 0;
  const Sum flag = wrapping({condition});
  if (facts_.range(flag).within({truth, truth})) return;
  facts_.assume(flag, {truth, truth});
  const Inst* const inst = survey_->definitions.get(condition);
  if (inst == nullptr || !is_elementwise(inst->op) || depth_ >= deepest) return;
  if (facts_.is_unreachable()) return;
  const ValueId a = inst->operands.front();
  const ValueId b = inst->operands.back();
  if (is_float(type_of({b}))) return;
  const auto is = [&](ValueId part, bool value) { return wrapping({part}) == Sum(value ? 1 : 0); };
  ++depth_;
  if (inst->op == Op::bit_not) {
    assume(a, !holds);
  } else if (inst->op == Op::bit_and || inst->op == Op::bit_or) {
    const bool both = holds == (inst->op == Op::bit_and);
    if (both || is(b, !holds)) assume(a, holds);
    if (both || is(a, !holds)) assume(b, holds);
  } else if (inst->op == Op::select) {
    const bool is_first = is(b, !holds) || is(a, true);
    if (is_first || is(inst->operands[1], !holds) || is(a, false)) {
      assume(a, is_first);
      assume(is_first ? inst->operands[1] : b, holds);
    }
  } else if (inst->op == Op::less || inst->op == Op::less_equal) {
    assume_order(holds ? a : b, holds ? b : a, (inst->op == Op::less) == holds ? 1 : 0);
  } else if (inst->op == (holds ? Op::equal : Op::not_equal)) {
    assume_order(a, b, 0);
    assume_order(b, a, 0);
  }
  --depth_;
}

}  // namespace wavekiln::passes::ownership
