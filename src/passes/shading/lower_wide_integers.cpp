// A pair is one vector value, so constructs carry it as they are. `simplify` takes the vectors
// apart again wherever they are not carried.
#include "passes/shading/lower_wide_integers.h"

#include <array>
#include <utility>

#include "ir/evaluate.h"
#include "passes/shading/retype.h"
#include "passes/shading/word_pair.h"
#include "passes/words.h"
#include "support/error.h"

namespace wavekiln::passes {
namespace {

using namespace ir;
using math::Term;

bool is_wide(DType type) { return type == DType::i64 || type == DType::u64; }

/// Turns a `for` that counts in 64 bits into a `loop`.
Replacement count_by_hand(Builder& b, Inst& inst) {
  if (inst.op != Op::for_ || !is_wide(b.type(inst.operands[0]).scalar)) return std::nullopt;
  const ValueId end = inst.operands[1];
  const ValueId step = inst.operands[2];
  Region& body = inst.regions[0];
  std::vector<Inst> trip = std::exchange(body.body, {});
  Builder inside(b.module(), body);
  inside.line = inst.line;
  const ValueId index = body.params[0];
  inside.if_then(inside.op(Op::less_equal, {end, index}),
                 [&] { inside.exit(inst.label, {body.params.begin() + 1, body.params.end()}); });
  const ValueId following = inside.add(index, step);
  for (Inst& each : trip) inside.append(std::move(each));
  for_each_inst(body, [&](Inst& jump) {
    if (jump.op != Op::next || jump.label != inst.label) return;
    jump.operands.insert(jump.operands.begin(), following);
  });
  inst.op = Op::loop;
  inst.operands.erase(inst.operands.begin() + 1, inst.operands.begin() + 3);
  inst.immediates.clear();
  return std::nullopt;
}

class Lowering {
 public:
  Lowering(Builder& builder, const Inst& inst, const FormerTypes& former)
      : b_(builder),
        inst_(inst),
        to_(b_.types()[former.get(inst.result())].scalar),
        from_(inst.operands.empty() ? to_ : b_.types()[former.get(inst.operands.back())].scalar),
        is_signed_(from_ == DType::i64) {}

  ValueId run() {
    switch (inst_.op) {
      case Op::constant: return constant();
      case Op::compose: return compose();
      case Op::extract: return join(pair(inst_.operands[0], inst_.immediate(0)));
      case Op::select: return join(select(term(inst_.operands[0]), operand(1), operand(2)));
      case Op::bitcast: return bitcast();
      case Op::convert: return is_wide(from_) ? convert_from_pair() : join(convert_to_pair());
      case Op::subgroup_shuffle: return join(shuffle(operand(0), inst_.operands[1]));
      case Op::subgroup_reduce:
      case Op::subgroup_scan: return join(combine(operand(0)));
      default: break;
    }
    const WordPair a = operand(0);
    const WordPair b = operand(inst_.operands.size() - 1);
    if (info(inst_.op).rule == Rule::comparison) return compare(a, b).id();
    return join(compute(inst_.op, a, b));
  }

 private:
  [[nodiscard]] Term term(ValueId value) const { return {b_, value}; }
  WordPair pair(ValueId words, std::uint32_t which = 0) {
    return {term(b_.extract(words, 2 * which)), term(b_.extract(words, 2 * which + 1))};
  }
  WordPair operand(std::size_t index) { return pair(inst_.operands[index]); }
  WordPair pair_of(Bits bits) {
    return {term(b_.u32(bits & UINT32_MAX)), term(b_.u32(bits >> 32))};
  }
  ValueId join(const WordPair& value) { return b_.compose({value.low.id(), value.high.id()}); }

  ValueId constant() {
    const WordPair value = pair_of(inst_.immediates[0]);
    Values words;
    while (words.size() < b_.type(inst_.result()).count) {
      words.insert(words.end(), {value.low.id(), value.high.id()});
    }
    return b_.compose(std::move(words));
  }

  ValueId compose() {
    Values words;
    for (const ValueId part : inst_.operands) {
      const WordPair value = pair(part);
      words.insert(words.end(), {value.low.id(), value.high.id()});
    }
    return b_.compose(std::move(words));
  }

  ValueId bitcast() {
    if (from_ == DType::f64) return b_.compose(to_words(b_, inst_.operands[0]));
    if (to_ != DType::f64) return inst_.operands[0];
    const WordPair bits = operand(0);
    return from_words(b_, to_, std::array{bits.low.id(), bits.high.id()});
  }

  ValueId convert_from_pair() {
    if (is_wide(to_)) return inst_.operands[0];
    const WordPair x = operand(0);
    if (is_float(to_)) return to_float(x, is_signed_, to_).id();
    return b_.convert((to_ == DType::boolean ? x.low | x.high : x.low).id(), to_);
  }

  WordPair convert_to_pair() {
    const Term x = term(inst_.operands[0]);
    if (is_float(from_)) return truncate(x, to_ == DType::i64);
    const Term low = term(b_.convert(x.id(), DType::u32));
    return {low, from_ == DType::i32 ? (x >> 31).as_unsigned() : low.like(0)};
  }

  [[nodiscard]] Term compare(const WordPair& a, const WordPair& b) const {
    switch (inst_.op) {
      case Op::equal: return equal(a, b);
      case Op::not_equal: return equal(a, b).apply(Op::bit_not);
      case Op::less: return less(a, b, is_signed_);
      default: return less(b, a, is_signed_).apply(Op::bit_not);
    }
  }

  [[nodiscard]] WordPair compute(Op op, const WordPair& a, const WordPair& b) const {
    switch (op) {
      case Op::add: return a + b;
      case Op::subtract: return a - b;
      case Op::multiply: return a * b;
      case Op::divide: return divide(a, b, is_signed_).quotient;
      case Op::remainder: return divide(a, b, is_signed_).remainder;
      case Op::min: return select(less(a, b, is_signed_), a, b);
      case Op::max: return select(less(a, b, is_signed_), b, a);
      case Op::negate: return -a;
      case Op::abs: return is_signed_ ? abs(a) : a;
      case Op::bit_and:
      case Op::bit_or:
      case Op::bit_xor: return {a.low.apply(op, b.low), a.high.apply(op, b.high)};
      case Op::bit_not: return {a.low.apply(op), a.high.apply(op)};
      case Op::shift_left: return shift_left(a, b.low);
      case Op::shift_right: return shift_right(a, b.low, is_signed_);
      default: internal_error("an earlier pass takes 64-bit integers from this instruction");
    }
  }

  WordPair shuffle(const WordPair& x, ValueId lane) {
    return {term(b_.emit(Op::subgroup_shuffle, u32_type, {x.low.id(), lane})),
            term(b_.emit(Op::subgroup_shuffle, u32_type, {x.high.id(), lane}))};
  }

  WordPair combine(const WordPair& x) {
    const auto of_word = [&](Term word) {
      return term(b_.emit(inst_.op, u32_type, {word.id()}, inst_.immediates));
    };
    const auto how = inst_.immediate<Combine>(0);
    if (info(op_for(how)).rule == Rule::bits) return {of_word(x.low), of_word(x.high)};
    if (how != Combine::add) return combine_in_turn(x, how);
    // Sums of half words have room for their carries.
    const Term lower = of_word(x.low & 0xFFFF);
    const Term upper = of_word(x.low >> 16);
    return WordPair{lower, of_word(x.high)} + WordPair{upper << 16, upper >> 16};
  }

  /// Each lane takes the value of one active lane after the other.
  WordPair combine_in_turn(const WordPair& x, Combine how) {
    const std::uint32_t size = b_.module().subgroup_size;
    const ValueId one = b_.u32(1);
    const WordPair active =
        pair(b_.emit(Op::subgroup_ballot, b_.types().vector(DType::u32, 2), {b_.boolean(true)}));
    const ValueId wanted =
        inst_.op == Op::subgroup_reduce
            ? b_.u32(size)
            : b_.emit(inst_.op, u32_type, {one}, immediates(Combine::add, inst_.immediates[1]));
    const auto take = [&](ValueId lane, const Values& carried) {
      const auto taken = [&] {
        const WordPair so_far = pair(carried[0]);
        const WordPair more = compute(op_for(how), so_far, shuffle(x, lane));
        return Values{join(select(term(carried[1]) < term(wanted), more, so_far)),
                      b_.add(carried[1], one)};
      };
      const Term is_active = not_equal(shift_right(active, term(lane), false).low & 1, 0);
      return b_.if_else(is_active.id(), taken, [&] { return carried; });
    };
    const ValueId zero = b_.u32(0);
    const Values initial{join(pair_of(identity_bits(how, to_))), zero};
    return pair(b_.for_loop(zero, b_.u32(size), one, initial, take)[0]);
  }

  Builder& b_;
  const Inst& inst_;
  DType to_;
  DType from_;  ///< Of the last operand.
  bool is_signed_;
};

}  // namespace

void lower_wide_integers(Module& module) {
  replace_instructions(module, count_by_hand);
  retype(
      module,
      [&](TypeId id) {
        const Type& type = module.types[id];
        return is_wide(type.scalar) ? module.types.vector(DType::u32, 2 * type.width()) : id;
      },
      [](Builder& builder, const Inst& inst, const FormerTypes& former) {
        return Lowering(builder, inst, former).run();
      });
}

}  // namespace wavekiln::passes
