// Each rule looks at one instruction and those that gave its operands. `simplify` has run, so a
// constant stands on the right of whatever commutes.
#include "passes/simplify_algebra.h"

#include <cmath>

#include "ir/rewrite.h"
#include "passes/constants.h"
#include "passes/definitions.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

/// Whether every value of `from` survives a conversion to `to`.
bool holds_all(DType to, DType from) {
  if (is_float(from) || is_float(to) || to == DType::boolean) return false;
  if (from == DType::boolean) return true;
  return size_of(to) > size_of(from) && (is_signed_integer(to) || !is_signed_integer(from));
}

/// A rule gives the value that replaces the instruction, or none; it may also change it in place.
class Rules {
 public:
  Rules(Builder& builder, Inst& inst, Constants& constants, Definitions& definitions)
      : b_(builder), inst_(inst), constants_(constants), definitions_(definitions) {}

  ValueId apply() {
    switch (inst_.op) {
      case Op::if_:
      case Op::select: return choice();
      case Op::bit_not: return complement();
      case Op::convert:
      case Op::bitcast: return conversion();
      case Op::negate:
        return made_by(Op::negate, 0) != nullptr ? (*made_by(Op::negate, 0))[0] : no_value;
      case Op::abs: return made_by(Op::abs, 0) != nullptr ? inst_.operands[0] : no_value;
      default: break;
    }
    if (inst_.operands.size() != 2) return no_value;
    const std::optional<Bits> right = constants_.get(inst_.operands[1]);
    if (is_float(scalar()))
      return right ? float_with_constant(to_double(scalar(), *right)) : no_value;
    if (inst_.operands[0] == inst_.operands[1]) return integer_with_itself();
    return right ? integer_with_constant(*right) : cancellation();
  }

 private:
  [[nodiscard]] DType scalar() const { return b_.type(inst_.operands.back()).scalar; }
  const Values* made_by(Op op, std::size_t operand) {
    return definitions_.operands(op, inst_.operands[operand]);
  }
  /// A constant of the result's type.
  ValueId constant(Bits bits) {
    const ValueId value = b_.constant_bits(b_.type_id(inst_.result()), bits);
    constants_[value] = bits;
    return value;
  }
  ValueId become(Op op, Values operands) {
    inst_.op = op;
    inst_.operands = std::move(operands);
    return no_value;
  }

  ValueId choice() {
    Values& operands = inst_.operands;
    if (const Values* const negated = made_by(Op::bit_not, 0)) {
      operands[0] = (*negated)[0];
      inst_.op == Op::if_ ? std::swap(inst_.regions[0], inst_.regions[1])
                          : std::swap(operands[1], operands[2]);
    }
    if (inst_.op == Op::if_ || b_.type_id(operands[0]) != b_.type_id(inst_.result()))
      return no_value;
    const std::optional<Bits> yes = constants_.get(operands[1]);
    const std::optional<Bits> no = constants_.get(operands[2]);
    if (yes == 0U && no == 1U) return become(Op::bit_not, {operands[0]});
    if (no == 0U || operands[2] == operands[0])
      return become(Op::bit_and, {operands[0], operands[1]});
    const bool is_either = yes == 1U || operands[1] == operands[0];
    return is_either ? become(Op::bit_or, {operands[0], operands[2]}) : no_value;
  }

  ValueId complement() {
    if (const Values* const sides = made_by(Op::equal, 0)) return become(Op::not_equal, *sides);
    if (const Values* const sides = made_by(Op::not_equal, 0)) return become(Op::equal, *sides);
    for (const Op op : {Op::less, Op::less_equal}) {
      const Values* const sides = made_by(op, 0);
      // A NaN is neither less nor greater.
      if (sides == nullptr || is_float(b_.type((*sides)[0]).scalar)) continue;
      return become(op == Op::less ? Op::less_equal : Op::less, {(*sides)[1], (*sides)[0]});
    }
    return no_value;
  }

  ValueId conversion() {
    const Values* const inner = made_by(inst_.op, 0);
    if (inner == nullptr) return no_value;
    const DType first = b_.type((*inner)[0]).scalar;
    const DType last = b_.type(inst_.result()).scalar;
    const bool cuts_further = is_integer(first) && is_integer(scalar()) && is_integer(last) &&
                              size_of(last) <= size_of(scalar());
    const bool direct = inst_.op == Op::bitcast || holds_all(scalar(), first) || cuts_further;
    return direct ? become(inst_.op, *inner) : no_value;
  }

  ValueId float_with_constant(double y) {
    const ValueId x = inst_.operands[0];
    switch (inst_.op) {
      case Op::add: return y == 0 && std::signbit(y) ? x : no_value;
      case Op::subtract: return y == 0 && !std::signbit(y) ? x : no_value;
      case Op::multiply: return y == 1 ? x : y == -1 ? become(Op::negate, {x}) : no_value;
      case Op::divide: {
        // Within these exponents the reciprocal is a normal number in every float type.
        int exponent = 0;
        if (std::abs(std::frexp(y, &exponent)) != 0.5 || std::abs(exponent) > 13) return no_value;
        return y == 1 ? x : become(Op::multiply, {x, constant(bits_of(scalar(), 1 / y))});
      }
      default: return no_value;
    }
  }

  ValueId integer_with_itself() {
    switch (inst_.op) {
      case Op::min:
      case Op::max: return inst_.operands[0];
      case Op::subtract:
      case Op::remainder:
      case Op::bit_xor:
      case Op::not_equal:
      case Op::less: return constant(0);
      case Op::equal:
      case Op::less_equal: return constant(1);
      default: return no_value;
    }
  }

  ValueId integer_with_constant(Bits y) {
    const DType type = scalar();
    switch (inst_.op) {
      case Op::subtract:
        y = evaluate(Op::negate, type, type, y);
        become(Op::add, {inst_.operands[0], constant(y)});
        [[fallthrough]];
      case Op::add:
      case Op::multiply:
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: {
        const Values* const inner = made_by(inst_.op, 0);
        const std::optional<Bits> first =
            inner != nullptr ? constants_.get((*inner)[1]) : std::nullopt;
        if (!first) return no_value;
        return become(inst_.op, {(*inner)[0], constant(evaluate(inst_.op, type, type, *first, y))});
      }
      case Op::equal:
      case Op::not_equal: return tested_flag(y);
      default: return no_value;
    }
  }

  /// A bool that was made a number is compared with `y`.
  ValueId tested_flag(Bits y) {
    ValueId flag = inst_.operands[0];
    std::optional<Bits> yes = 1;
    std::optional<Bits> no = 0;
    if (const Values* const converted = made_by(Op::convert, 0);
        converted != nullptr && scalar() != DType::boolean) {
      flag = (*converted)[0];
    } else if (const Values* const selected = made_by(Op::select, 0)) {
      flag = (*selected)[0];
      yes = constants_.get((*selected)[1]);
      no = constants_.get((*selected)[2]);
    }
    if (!yes || !no || b_.type_id(flag) != b_.type_id(inst_.result())) return no_value;
    const bool if_set = (*yes == y) == (inst_.op == Op::equal);
    const bool if_clear = (*no == y) == (inst_.op == Op::equal);
    if (if_set == if_clear) return constant(if_set ? 1 : 0);
    return if_set ? flag : become(Op::bit_not, {flag});
  }

  /// (x + y) - y, (x - y) + y and (x ^ y) ^ y.
  ValueId cancellation() {
    for (const std::size_t side : {0U, 1U}) {
      const ValueId y = inst_.operands[1 - side];
      const Values* inner = nullptr;
      if (inst_.op == Op::add) inner = made_by(Op::subtract, side);
      if (inst_.op == Op::subtract && side == 0) inner = made_by(Op::add, side);
      if (inst_.op == Op::bit_xor) inner = made_by(Op::bit_xor, side);
      if (inner == nullptr) continue;
      if ((*inner)[1] == y) return (*inner)[0];
      if ((*inner)[0] == y && inst_.op != Op::add) return (*inner)[1];
    }
    return no_value;
  }

  Builder& b_;
  Inst& inst_;
  Constants& constants_;
  Definitions& definitions_;
};

}  // namespace

void simplify_algebra(Module& module) {
  Constants constants = find_constants(module);
  Definitions definitions;
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (!is_elementwise(inst.op) && inst.op != Op::if_) return std::nullopt;
    const ValueId value = Rules(builder, inst, constants, definitions).apply();
    if (value != no_value) return Values{value};
    definitions.note(inst);
    return std::nullopt;
  });
}

}  // namespace wavekiln::passes
