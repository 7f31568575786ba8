// Narrow values are widened, and what Metal lacks altogether is built from shuffles of words.
#include "emit/msl/lower_simd.h"

#include "emit/msl/source.h"
#include "ir/rewrite.h"
#include "passes/words.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

bool is_word(DType type) { return type != DType::boolean && size_of(type) == 4; }

ValueId shuffle(Builder& b, ValueId value, ValueId lane) {
  const DType type = b.type(value).scalar;
  if (is_word(type)) return b.emit(Op::subgroup_shuffle, b.type_id(value), {value, lane});
  Values words = passes::to_words(b, value);
  for (ValueId& word : words) word = b.emit(Op::subgroup_shuffle, u32_type, {word, lane});
  return passes::from_words(b, type, words);
}

/// The highest lane in a mask; 2^32 - 1 if there is none.
ValueId highest_lane(Builder& b, ValueId mask) {
  return b.subtract(b.u32(31), b.op(Op::leading_zeros, {mask}));
}

/// Scans by pointer jumping, which takes five steps whichever lanes are active: each lane knows the
/// last one that its partial result lacks, and takes over that lane's result and knowledge.
ValueId combine_by_shuffles(Builder& b, const Inst& inst) {
  const auto combine = inst.immediate<Combine>(0);
  const ValueId lane =
      b.with_constant(Op::bit_and, b.builtin(Builtin::local_index), msl_subgroup_size - 1);
  const ValueId active =
      b.extract(b.emit(Op::subgroup_ballot, b.types().vector(DType::u32, 2), {b.boolean(true)}), 0);
  const ValueId below = b.with_constant(Op::subtract, b.op(Op::shift_left, {b.u32(1), lane}), 1);
  const ValueId previous = highest_lane(b, b.bit_and(active, below));

  ValueId total = inst.operands[0];
  ValueId lacking = previous;
  for (std::uint32_t covered = 1; covered < msl_subgroup_size; covered *= 2) {
    const ValueId from = b.op(Op::min, {lacking, lane});
    const ValueId more = b.op(op_for(combine), {shuffle(b, total, from), total});
    total = b.select(b.less(lacking, lane), more, total);
    lacking = shuffle(b, lacking, from);
  }
  if (inst.op == Op::subgroup_reduce) return shuffle(b, total, highest_lane(b, active));
  if (inst.immediate(1) == 0) return total;
  const ValueId before = shuffle(b, total, b.op(Op::min, {previous, lane}));
  return b.select(b.less(previous, lane), before, b.identity(combine, b.type_id(total)));
}

Replacement lower(Builder& b, const Inst& inst) {
  if (info(inst.op).rule != Rule::subgroup || inst.op == Op::subgroup_ballot) return std::nullopt;
  const ValueId value = inst.operands[0];
  if (inst.op == Op::subgroup_shuffle) return Values{shuffle(b, value, inst.operands[1])};

  const DType type = b.type(value).scalar;
  const auto combine = inst.immediate<Combine>(0);
  const bool reduces = inst.op == Op::subgroup_reduce;
  if (size_of(type) == 8 || !(reduces || combine == Combine::add || combine == Combine::multiply)) {
    return Values{combine_by_shuffles(b, inst)};
  }
  if (is_word(type) || type == DType::boolean) return std::nullopt;
  const ValueId word = b.convert(value, is_signed_integer(type) ? DType::i32 : DType::u32);
  return Values{b.convert(b.emit(inst.op, b.type_id(word), {word}, inst.immediates), type)};
}

}  // namespace

void lower_to_simd_functions(Module& module) { replace_instructions(module, lower); }

}  // namespace wavekiln::emit
