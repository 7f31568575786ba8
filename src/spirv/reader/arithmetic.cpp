// The core instructions that work on each component alone. A SPIR-V integer has no sign until an
// instruction gives it one, so operands are first cast to what the IR's operation needs.
#include <algorithm>

#include "passes/math/library.h"
#include "spirv/reader/instructions.h"

namespace wavekiln::spirv::reader {
namespace {

using enum spv::Op;
using ir::Op;

enum class Takes : std::uint8_t { floats, integers, signed_integers, unsigned_integers, booleans };

/// The type in which an instruction that takes these works on operands of `given`.
DType working_type(const Reader& reader, Takes takes, DType given) {
  const bool suits = takes == Takes::floats     ? is_float(given)
                     : takes == Takes::booleans ? given == DType::boolean
                                                : is_integer(given);
  if (!suits) reader.malformed("it cannot take {}", to_string(given));
  if (takes != Takes::signed_integers && takes != Takes::unsigned_integers) return given;
  return integer_of_size(size_of(given), takes == Takes::signed_integers);
}

Term invert(Term x) { return x.apply(Op::bit_not); }
Term differ(Term a, Term b) { return (a < b) | (b < a); }
Term is_nan(Term x) { return not_equal(x, x); }
template <Op Which>
Term plain(Term a, Term b) {
  return a.apply(Which, b);
}

/// The remainder with the sign of the divisor.
Term modulo(Term a, Term b) {
  if (is_float(a.scalar())) return a - b * (a / b).apply(Op::floor);
  const Term rest = a.apply(Op::remainder, b);
  return select(not_equal(rest, 0) & ((rest ^ b) < 0), rest + b, rest);
}

struct Form {
  spv::Op op;
  Takes takes;
  Term (*compute)(Term, Term);  ///< One that has a single operand is given it twice.
  bool unary = false;
};

constexpr auto greater = [](Term a, Term b) { return b < a; };
constexpr auto greater_equal = [](Term a, Term b) { return b <= a; };
constexpr auto negate = [](Term a, Term) { return a.apply(Op::negate); };
constexpr auto complement = [](Term a, Term) { return invert(a); };

using enum Takes;
constexpr std::array forms = std::to_array<Form>({
    {OpFAdd, floats, plain<Op::add>},
    {OpFSub, floats, plain<Op::subtract>},
    {OpFDiv, floats, plain<Op::divide>},
    {OpFRem, floats, plain<Op::remainder>},
    {OpFMod, floats, modulo},
    {OpFNegate, floats, negate, true},
    {OpIAdd, integers, plain<Op::add>},
    {OpISub, integers, plain<Op::subtract>},
    {OpIMul, integers, plain<Op::multiply>},
    {OpSNegate, integers, negate, true},
    {OpUDiv, unsigned_integers, plain<Op::divide>},
    {OpUMod, unsigned_integers, plain<Op::remainder>},
    {OpSDiv, signed_integers, plain<Op::divide>},
    {OpSRem, signed_integers, plain<Op::remainder>},
    {OpSMod, signed_integers, modulo},
    {OpBitwiseAnd, integers, plain<Op::bit_and>},
    {OpBitwiseOr, integers, plain<Op::bit_or>},
    {OpBitwiseXor, integers, plain<Op::bit_xor>},
    {OpNot, integers, complement, true},
    {OpBitReverse, integers, [](Term a, Term) { return a.apply(Op::bit_reverse); }, true},
    {OpLogicalAnd, booleans, plain<Op::bit_and>},
    {OpLogicalOr, booleans, plain<Op::bit_or>},
    {OpLogicalEqual, booleans, plain<Op::equal>},
    {OpLogicalNotEqual, booleans, plain<Op::not_equal>},
    {OpLogicalNot, booleans, complement, true},
    {OpIEqual, integers, plain<Op::equal>},
    {OpINotEqual, integers, plain<Op::not_equal>},
    {OpULessThan, unsigned_integers, plain<Op::less>},
    {OpULessThanEqual, unsigned_integers, plain<Op::less_equal>},
    {OpUGreaterThan, unsigned_integers, greater},
    {OpUGreaterThanEqual, unsigned_integers, greater_equal},
    {OpSLessThan, signed_integers, plain<Op::less>},
    {OpSLessThanEqual, signed_integers, plain<Op::less_equal>},
    {OpSGreaterThan, signed_integers, greater},
    {OpSGreaterThanEqual, signed_integers, greater_equal},
    {OpFOrdEqual, floats, plain<Op::equal>},
    {OpFOrdNotEqual, floats, differ},
    {OpFOrdLessThan, floats, plain<Op::less>},
    {OpFOrdLessThanEqual, floats, plain<Op::less_equal>},
    {OpFOrdGreaterThan, floats, greater},
    {OpFOrdGreaterThanEqual, floats, greater_equal},
    {OpFUnordEqual, floats, [](Term a, Term b) { return invert(differ(a, b)); }},
    {OpFUnordNotEqual, floats, plain<Op::not_equal>},
    {OpFUnordLessThan, floats, [](Term a, Term b) { return invert(b <= a); }},
    {OpFUnordLessThanEqual, floats, [](Term a, Term b) { return invert(b < a); }},
    {OpFUnordGreaterThan, floats, [](Term a, Term b) { return invert(a <= b); }},
    {OpFUnordGreaterThanEqual, floats, [](Term a, Term b) { return invert(a < b); }},
    {OpIsNan, floats, [](Term a, Term) { return is_nan(a); }, true},
    {OpIsInf, floats,
     [](Term a, Term) { return equal(abs(a), std::numeric_limits<double>::infinity()); }, true},
});

Terms operand(Reader& reader, std::size_t index, Takes takes) {
  const Type& shape = reader.shape(index);
  return reader.terms(index, working_type(reader, takes, shape.scalar), shape.scalars);
}

Terms like(Reader& reader, std::size_t index, const Terms& other) {
  return reader.terms(index, other[0].scalar(), other.size());
}

template <class Compute>
void give_each(Reader& reader, const Terms& from, const Compute& compute) {
  reader.give(each(from.size(), [&](std::size_t i) { return compute(from[i]); }));
}

void read_shift(Reader& reader, Op op, Takes takes) {
  const Terms a = operand(reader, 2, takes);
  const Terms b = reader.integers(3, a.size());
  reader.give(each(a.size(), [&](auto i) { return a[i].apply(op, convert(b[i], a[i].scalar())); }));
}

/// Moves a conversion that was rounded to the nearest one step, where `mode` wants the other side.
Term round_as(spv::FPRoundingMode mode, Term exact, Term nearest) {
  using enum spv::FPRoundingMode;
  if (mode == RTE) return nearest;
  const Term back = convert(nearest, exact.scalar());
  const Term wrong = mode == RTZ   ? abs(exact) < abs(back)
                     : mode == RTP ? back < exact
                                   : exact < back;
  const Term bits = with_sign(nearest, false);
  const Term stepped = select(abs(exact) < abs(back), bits - 1, bits + 1);
  return bitcast(select(wrong, stepped, bits), nearest.scalar());
}

void read_conversion(Reader& reader, Takes from, Takes to) {
  const DType type = working_type(reader, to, reader.result_shape().scalar);
  const std::optional<spv::FPRoundingMode> rounding = reader.notes_of(reader.word(1)).rounding;
  give_each(reader, operand(reader, 2, from), [&](Term x) {
    const Term nearest = convert(x, type);
    return rounding && reader.op() == OpFConvert ? round_as(*rounding, x, nearest) : nearest;
  });
}

/// Denormals of f16 become zeros.
Term quantize(Term x) {
  const Term bits = half_bits(x);
  return from_half_bits(select(equal(bits & 0x7C00, 0), bits & 0x8000, bits));
}

void read_bitcast(Reader& reader) {
  const Type& given = *reader.operand(2).type;
  const Type& from = given.is_address() ? *given.held_as : reader.shape(2);
  const Type& to =
      reader.result_type().is_address() ? *reader.result_type().held_as : reader.result_shape();
  if (from.scalar == DType::boolean || to.scalar == DType::boolean ||
      from.scalars * size_of(from.scalar) != to.scalars * size_of(to.scalar)) {
    reader.malformed("it does not go between numbers of the same size");
  }
  const ir::Values bits = reader.scalars_of(reader.word(2));
  reader.give(repack(each(bits.size(), [&](auto i) { return reader.term(bits[i]); }), to.scalar));
}

void read_bit_field(Reader& reader) {
  const bool inserts = reader.op() == OpBitFieldInsert;
  const Terms base =
      operand(reader, 2, reader.op() == OpBitFieldSExtract ? signed_integers : unsigned_integers);
  const Term offset = convert(reader.number(inserts ? 4 : 3), base[0].scalar());
  const Term count = convert(reader.number(inserts ? 5 : 4), base[0].scalar());
  // A shift by the whole width would be one by 0.
  const Term empty = equal(count, 0);
  const Term spare = base[0].bit_count() - count;
  if (!inserts) {
    return give_each(reader, base,
                     [&](Term x) { return select(empty, 0, x << (spare - offset) >> spare); });
  }
  const Terms field = like(reader, 3, base);
  const Term mask = select(empty, 0, base[0].like(-1) >> spare << offset);
  reader.give(each(base.size(), [&](std::size_t i) {
    return (base[i] & invert(mask)) | (field[i] << offset & mask);
  }));
}

/// These give a structure of the low halves and the high ones.
void read_extended_arithmetic(Reader& reader) {
  const spv::Op op = reader.op();
  const Terms a = operand(reader, 2, op == OpSMulExtended ? signed_integers : unsigned_integers);
  const Terms b = like(reader, 3, a);
  Terms halves = each(a.size(), [&](std::size_t i) {
    return op == OpIAddCarry ? a[i] + b[i] : op == OpISubBorrow ? a[i] - b[i] : a[i] * b[i];
  });
  for (std::size_t i = 0; i < a.size(); ++i) {
    halves.push_back(op == OpIAddCarry    ? convert(halves[i] < a[i], a[i].scalar())
                     : op == OpISubBorrow ? convert(a[i] < b[i], a[i].scalar())
                                          : passes::math::multiply_high(a[i], b[i]));
  }
  reader.give(halves);
}

void read_integer_dot(Reader& reader, bool first_signed, bool second_signed, bool accumulates) {
  const DType type = integer_of_size(size_of(reader.result_shape(is_integer).scalar), first_signed);
  const auto factors = [&](std::size_t index, bool is_signed) {
    const Terms given = operand(reader, index, is_signed ? signed_integers : unsigned_integers);
    if (given.size() != 1)
      return each(given.size(), [&](auto i) { return convert(given[i], type); });
    // Four bytes in a word.
    return each(4, [&](int i) { return convert(given[0] << (24 - 8 * i) >> 24, type); });
  };
  const Terms a = factors(2, first_signed);
  const Terms b = factors(3, second_signed);
  if (a.size() != b.size()) reader.malformed("its vectors differ in length");
  const Term sum = dot(reader, a, b);
  reader.give(accumulates ? add_saturating(sum, reader.terms(4, type, 1)[0]) : sum);
}

void read_any_or_all(Reader& reader, Op op) {
  const Terms flags = operand(reader, 2, booleans);
  Term combined = flags[0];
  for (std::size_t i = 1; i < flags.size(); ++i) combined = combined.apply(op, flags[i]);
  reader.give(combined);
}

bool read_special(Reader& reader) {
  switch (reader.op()) {
    case OpFMul: {
      const Terms a = operand(reader, 2, floats);
      const Terms b = like(reader, 3, a);
      reader.give(each(a.size(), [&](std::size_t i) { return product(reader, a[i], b[i]); }));
      break;
    }
    case OpShiftLeftLogical: read_shift(reader, Op::shift_left, integers); break;
    case OpShiftRightLogical: read_shift(reader, Op::shift_right, unsigned_integers); break;
    case OpShiftRightArithmetic: read_shift(reader, Op::shift_right, signed_integers); break;
    case OpConvertFToU: read_conversion(reader, floats, unsigned_integers); break;
    case OpConvertFToS: read_conversion(reader, floats, signed_integers); break;
    case OpConvertUToF: read_conversion(reader, unsigned_integers, floats); break;
    case OpConvertSToF: read_conversion(reader, signed_integers, floats); break;
    case OpUConvert: read_conversion(reader, unsigned_integers, integers); break;
    case OpSConvert: read_conversion(reader, signed_integers, integers); break;
    case OpFConvert: read_conversion(reader, floats, floats); break;
    case OpQuantizeToF16:
      give_each(reader, reader.terms(2, DType::f32, reader.shape(2).scalars), quantize);
      break;
    case OpBitcast: read_bitcast(reader); break;
    case OpBitCount:
      give_each(reader, operand(reader, 2, unsigned_integers), [&](Term x) {
        return convert(x.apply(Op::bit_count), reader.result_shape(is_integer).scalar);
      });
      break;
    case OpBitFieldInsert:
    case OpBitFieldSExtract:
    case OpBitFieldUExtract: read_bit_field(reader); break;
    case OpIAddCarry:
    case OpISubBorrow:
    case OpUMulExtended:
    case OpSMulExtended: read_extended_arithmetic(reader); break;
    case OpSDot: read_integer_dot(reader, true, true, false); break;
    case OpUDot: read_integer_dot(reader, false, false, false); break;
    case OpSUDot: read_integer_dot(reader, true, false, false); break;
    case OpSDotAccSat: read_integer_dot(reader, true, true, true); break;
    case OpUDotAccSat: read_integer_dot(reader, false, false, true); break;
    case OpSUDotAccSat: read_integer_dot(reader, true, false, true); break;
    case OpAny: read_any_or_all(reader, Op::bit_or); break;
    case OpAll: read_any_or_all(reader, Op::bit_and); break;
    default: return false;
  }
  return true;
}

}  // namespace

bool read_arithmetic(Reader& reader) {
  const auto* const form = std::ranges::find(forms, reader.op(), &Form::op);
  if (form == forms.end()) return read_special(reader);
  const Terms a = operand(reader, 2, form->takes);
  const Terms b = form->unary ? a : like(reader, 3, a);
  reader.give(each(a.size(), [&](std::size_t i) { return form->compute(a[i], b[i]); }));
  return true;
}

Term add_saturating(Term a, Term b) {
  const Term sum = a + b;
  if (!is_signed_integer(a.scalar())) return select(sum < a, -1, sum);
  const Term largest = with_sign(with_sign(a, false).like(-1) >> 1, true);
  return select(((a ^ sum) & (b ^ sum)) < 0, (a >> (a.bit_count() - 1)) ^ largest, sum);
}

/// Adding -0 changes no number, and leaves no product for a later sum to take in.
Term product(Reader& reader, Term a, Term b) {
  // Whether a product is fused depends on its other uses, which an invariant output must not.
  const bool precise = reader.notes_of(reader.word(1)).precise || reader.has_invariant_outputs;
  return precise && is_float(a.scalar()) ? fma(a, b, -0.0) : a * b;
}

Terms repack(const Terms& scalars, DType to) {
  const std::size_t from_size = size_of(scalars[0].scalar());
  const std::size_t to_size = size_of(to);
  const DType bits = integer_of_size(to_size);
  return each(scalars.size() * from_size / to_size, [&](std::size_t i) {
    const std::size_t byte = i * to_size;
    if (from_size == to_size) return bitcast(scalars[i], to);
    const auto part = [&](std::size_t at) { return with_sign(scalars[at / from_size], false); };
    if (from_size > to_size) return bitcast(convert(part(byte) >> byte % from_size * 8, bits), to);
    Term all = convert(part(byte), bits);
    for (std::size_t at = from_size; at < to_size; at += from_size) {
      all = all | convert(part(byte + at), bits) << at * 8;
    }
    return bitcast(all, to);
  });
}

}  // namespace wavekiln::spirv::reader
