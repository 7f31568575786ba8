// A walk back from the index. A step that no rule covers is computed as a vector, which is then
// compared with its likely shape.
#include "simd/forecast.h"

#include <algorithm>
#include <bit>

#include "simd/vector_ops.h"

namespace wavekiln::simd {
namespace {

using namespace ir;

constexpr unsigned deepest = 24;
constexpr std::int64_t farthest = 1 << 24;

bool is_word(const Lanes& lanes, ValueId value) {
  const TypeId type = lanes.builder.type_id(value);
  return type == u32_type || type == i32_type;
}

/// The arithmetic on words that makes a varying `value`; null if it is made otherwise.
const Inst* step_to(const Lanes& lanes, ValueId value) {
  const Inst* inst = lanes.definition(value);
  const bool follows =
      inst != nullptr && lanes.shape(value).varying && is_elementwise(inst->op) &&
      is_word(lanes, value) &&
      std::ranges::all_of(inst->operands, [&](ValueId it) { return is_word(lanes, it); });
  return follows ? inst : nullptr;
}

struct Known {
  Shape shape;
  ValueId base;
  Values conditions;  ///< Sorted.
};

class Forecaster {
 public:
  Forecaster(Lanes& lanes, const Mask& mask) : lanes_(lanes), b_(lanes.builder), mask_(mask) {}

  std::optional<Known> follow(ValueId value, unsigned depth) {
    if (!lanes_.shape(value).varying) return Known{lanes_.shape(value), lanes_.held(value), {}};
    if (const auto found = seen_.find(value); found != seen_.end()) return found->second;
    const Inst* inst = depth < deepest ? step_to(lanes_, value) : nullptr;
    std::optional<Known> known = inst != nullptr ? derive(*inst, depth) : std::nullopt;
    return seen_[value] = known ? known : compare(value);
  }

 private:
  std::optional<Known> derive(const Inst& inst, unsigned depth) {
    std::vector<Known> from;
    Values bases;
    Known result;
    for (const ValueId operand : inst.operands) {
      std::optional<Known> known = follow(operand, depth + 1);
      if (!known) return std::nullopt;
      bases.push_back(known->base);
      Values all;
      std::ranges::set_union(result.conditions, known->conditions, std::back_inserter(all));
      result.conditions = std::move(all);
      from.push_back(std::move(*known));
    }
    const DType type = b_.type(inst.operands[0]).scalar;
    const auto shape = [&](Certainty certainty) {
      return integer_shape(inst.op, type, b_.type(inst.result()).scalar, from.front().shape,
                           from.back().shape, certainty);
    };
    result.shape = shape(Certainty::proved);
    if (result.shape.varying) {
      const ValueId condition = condition_for(inst.op, from.front(), from.back());
      result.shape = shape(Certainty::likely);
      if (condition == no_value || result.shape.varying) return std::nullopt;
      result.conditions.push_back(condition);
    }
    result.base = b_.emit(inst.op, b_.type_id(inst.result()), std::move(bases));
    return result;
  }

  /// Under which `a op b` has its likely shape. No value if there is no rule.
  ValueId condition_for(Op op, const Known& a, const Known& b) {
    if (!b.shape.uniform() || a.shape.uniform()) return no_value;
    const auto [least, most] = std::ranges::minmax(a.shape.offsets);
    if (least < 0 || most > farthest) return no_value;
    const ValueId base = b_.bitcast(a.base, DType::u32);
    // No lane is then negative, or has wrapped.
    const auto is_natural = [&, room = INT32_MAX - most] {
      return b_.with_constant(Op::less_equal, base, room);
    };
    const bool constant = b.shape.known >= 32;
    const auto bits = static_cast<std::uint32_t>(b.shape.low);
    if (op == Op::divide || op == Op::remainder) {
      // By a power of two, the likely shape is that of a shift or a mask.
      if (constant && (std::has_single_bit(bits) || bits <= 2 * most)) return no_value;
      const ValueId divisor = b_.bitcast(b.base, DType::u32);
      const ValueId last = b_.with_constant(Op::add, b_.op(Op::remainder, {base, divisor}), most);
      return b_.bit_and(is_natural(),
                        b_.less(b_.bitcast(last, DType::i32), b_.bitcast(divisor, DType::i32)));
    }
    if (!constant || a.shape.low > INT32_MAX - static_cast<Bits>(most)) return no_value;
    if (op == Op::shift_right) {
      return b_.bit_and(is_natural(), carries_as_usual(a.shape, base, (1U << bits % 32) - 1));
    }
    if (op != Op::bit_and) return no_value;
    if (std::has_single_bit(bits + 1)) return carries_as_usual(a.shape, base, bits);
    return std::has_single_bit(0 - bits) ? carries_as_usual(a.shape, base, ~bits) : no_value;
  }

  /// Whether each lane's offset carries as much out of the `low` bits of the base as it would if
  /// those that are unknown were 0.
  ValueId carries_as_usual(const Shape& shape, ValueId base, std::uint32_t low) {
    Bits slack = low;
    for (const std::int64_t offset : shape.offsets)
      slack = std::min(slack, ~(shape.low + static_cast<Bits>(offset)) & low);
    const Bits highest = (shape.low & low) + slack;
    if (highest == low) return b_.boolean(true);
    return b_.op(Op::less_equal, {b_.bit_and(base, b_.u32(low)), b_.u32(highest)});
  }

  std::optional<Known> compare(ValueId value) {
    std::optional<Offsets> offsets = lanes_.likely_offsets(value);
    if (!offsets || offsets->size() != lanes_.width) return std::nullopt;
    const ValueId bases =
        b_.subtract(lanes_.held(value), constant_vector(b_, b_.type(value).scalar, *offsets));
    const ValueId base = lanes_.first_on(bases, mask_);
    const ValueId differs = b_.op(Op::not_equal, {bases, broadcast(b_, base, lanes_.width)});
    if (std::ranges::count(*offsets, 0) == std::ssize(*offsets)) offsets->clear();
    return Known{{.offsets = std::move(*offsets)},
                 base,
                 {no_lane_on(b_, b_.bit_and(differs, lanes_.vector(mask_)))}};
  }

  Lanes& lanes_;
  Builder& b_;
  Mask mask_;
  std::map<ValueId, std::optional<Known>> seen_;
};

ValueId recompute(const Lanes& lanes, ValueId value, unsigned depth,
                  std::map<ValueId, ValueId>& done) {
  const Inst* inst = depth < deepest ? step_to(lanes, value) : nullptr;
  if (inst == nullptr) return lanes.vector(value);
  if (const auto found = done.find(value); found != done.end()) return found->second;
  Values operands;
  for (const ValueId operand : inst->operands)
    operands.push_back(recompute(lanes, operand, depth + 1, done));
  return done[value] = lanes.builder.emit(inst->op, lanes.held_type(value), std::move(operands));
}

}  // namespace

std::optional<Forecast> forecast(Lanes& lanes, ValueId index, const Mask& mask) {
  std::optional<Known> known = Forecaster(lanes, mask).follow(index, 0);
  const auto is_far = [](std::int64_t offset) { return offset < -farthest || offset > farthest; };
  if (!known || std::ranges::any_of(known->shape.offsets, is_far)) return std::nullopt;
  Forecast result{known->base, std::move(known->shape.offsets)};
  result.offsets.resize(lanes.width);
  for (const ValueId condition : known->conditions) {
    result.holds =
        result.holds == no_value ? condition : lanes.builder.bit_and(result.holds, condition);
  }
  return result;
}

ValueId recompute(const Lanes& lanes, ValueId index) {
  std::map<ValueId, ValueId> done;
  return recompute(lanes, index, 0, done);
}

}  // namespace wavekiln::simd
