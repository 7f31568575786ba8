// The sum is matched in the IR, however its bytes were cut out. LLVM then drops the shifts and
// products that were written for it.
#include "jit/byte_dots.h"

#include <algorithm>
#include <array>
#include <bit>

#include "support/format.h"

namespace wavekiln::jit {
namespace {

using namespace ir;

constexpr unsigned narrowest = 8;
constexpr std::uint64_t sign_bits = 0x80808080;

bool has_words(const Type& type) { return is_integer(type.scalar) && size_of(type.scalar) == 4; }

unsigned count_of(Value vector) { return LLVMGetVectorSize(LLVMTypeOf(vector)); }

/// `count` elements of `a` followed by `b`, from `first` on.
Value slice(const Writer& writer, Value a, Value b, unsigned first, unsigned count) {
  std::vector<Value> picks;
  while (picks.size() < count) picks.push_back(writer.number(32, first + picks.size()));
  return LLVMBuildShuffleVector(writer, a, b, LLVMConstVector(picks.data(), count), "");
}

}  // namespace

ByteDots::ByteDots(const Writer& writer, const ValueMap<const Inst*>& definitions,
                   std::string_view features)
    : writer_(writer), definitions_(definitions) {
  const auto has = [&](std::string_view feature) {
    return text(",{},", features).find(text(",+{},", feature)) != std::string::npos;
  };
  if (!has("avx2")) return;
  widest_ = has("avx512bw") ? 16 : narrowest;
  has_vnni_ = has(widest_ == narrowest ? "avxvnni" : "avx512vnni");
}

/// Looks through changes between signed and unsigned words.
const Inst* ByteDots::made_by(ValueId value) const {
  const Inst* inst = definitions_.get(value);
  const bool keeps = inst != nullptr && (inst->op == Op::bitcast || inst->op == Op::convert) &&
                     has_words(writer_.source.type(value)) &&
                     has_words(writer_.source.type(inst->operands[0]));
  return keeps ? made_by(inst->operands[0]) : inst;
}

std::optional<std::uint64_t> ByteDots::constant_operand(const Inst* inst, Op op) const {
  const Inst* right = inst != nullptr && inst->op == op ? made_by(inst->operands[1]) : nullptr;
  if (right == nullptr || right->op != Op::constant) return std::nullopt;
  return right->immediates[0];
}

/// The lowest byte of a word.
std::optional<ByteDots::Byte> ByteDots::byte_at(ValueId shifted, bool is_signed) const {
  if (!has_words(writer_.source.type(shifted))) return std::nullopt;
  const Inst* shift = made_by(shifted);
  const std::uint64_t by = constant_operand(shift, Op::shift_right).value_or(1);
  if (by % 8 != 0 || by >= 32) return Byte{shifted, 0, is_signed};
  return Byte{shift->operands[0], static_cast<unsigned>(by / 8), is_signed};
}

std::optional<ByteDots::Byte> ByteDots::byte_of(ValueId value) const {
  const Module& module = writer_.source;
  const Inst* inst = made_by(value);
  if (constant_operand(inst, Op::bit_and) == 255U) return byte_at(inst->operands[0], false);
  if (constant_operand(inst, Op::shift_right) == 24U) {
    const bool is_signed = is_signed_integer(module.type(inst->result()).scalar);
    const Inst* shift = made_by(inst->operands[0]);
    const std::uint64_t by = constant_operand(shift, Op::shift_left).value_or(1);
    if (by % 8 != 0 || by >= 32) return Byte{inst->operands[0], 3, is_signed};
    return Byte{shift->operands[0], static_cast<unsigned>(3 - by / 8), is_signed};
  }
  if (inst == nullptr || inst->op != Op::convert) return std::nullopt;
  const DType narrow = module.type(inst->operands[0]).scalar;
  if (narrow != DType::i8 && narrow != DType::u8) return std::nullopt;
  const Inst* cut = definitions_.get(inst->operands[0]);
  if (cut != nullptr && cut->op == Op::bitcast) cut = definitions_.get(cut->operands[0]);
  if (cut == nullptr || cut->op != Op::convert) return std::nullopt;
  return byte_at(cut->operands[0], narrow == DType::i8);
}

/// Whether its bytes are the same with a sign as without.
bool ByteDots::has_small_bytes(ValueId word) const {
  return (constant_operand(made_by(word), Op::bit_and).value_or(sign_bits) & sign_bits) == 0;
}

/// Calls an intrinsic on each register of `in`, which are vectors of words.
Value ByteDots::by_words(const std::string& intrinsic, const std::vector<Value>& in,
                         unsigned element_bits) const {
  const unsigned count = count_of(in[0]);
  if (count > widest_) {
    std::array<Value, 2> halves{};
    for (unsigned half = 0; half < 2; ++half) {
      std::vector<Value> parts = in;
      for (Value& part : parts) part = slice(writer_, part, part, half * count / 2, count / 2);
      halves[half] = by_words(intrinsic, parts, element_bits);
    }
    return slice(writer_, halves[0], halves[1], 0, count);
  }
  LLVMTypeRef type = LLVMVectorType(writer_.integer(element_bits), count * 32 / element_bits);
  std::vector<Value> arguments = in;
  for (Value& argument : arguments) argument = LLVMBuildBitCast(writer_, argument, type, "");
  return writer_.call(intrinsic, {}, std::move(arguments));
}

/// VNNI multiplies bytes without a sign by bytes with one. Turning over a byte's top bit moves it
/// by 128 into the other kind, and a second product takes that out again.
Value ByteDots::write_fused(Byte a, Byte b) const {
  if (has_small_bytes(a.word)) {
    a.is_signed = !b.is_signed;
  } else if (has_small_bytes(b.word)) {
    b.is_signed = !a.is_signed;
  }
  const Type& type = writer_.source.type(a.word);
  const std::string name = text("llvm.x86.avx512.vpdpbusd.{}", 32 * std::min(type.count, widest_));
  const auto dot = [&](Value first) {
    Value second = writer_.values.get(b.word);
    if (!b.is_signed) std::swap(first, second);
    return by_words(name, {writer_.constant(type, 0), first, second}, 32);
  };
  Value first = writer_.values.get(a.word);
  if (a.is_signed != b.is_signed) return dot(first);
  Value signs = writer_.constant(type, sign_bits);
  Value moved = dot(LLVMBuildXor(writer_, first, signs, ""));
  return LLVMBuildSub(writer_, moved, dot(signs), "");
}

/// The even bytes and then the odd ones, each widened to 16 bits where it lies.
Value ByteDots::write_in_pairs(const Byte& a, const Byte& b) const {
  const unsigned count = writer_.source.type(a.word).count;
  const std::string name = std::min(count, widest_) == narrowest ? "llvm.x86.avx2.pmadd.wd"
                                                                 : "llvm.x86.avx512.pmaddw.d.512";
  Value eight = writer_.splat(writer_.number(16, 8), 2 * count);
  const auto widened = [&](const Byte& of, bool odd) {
    Value word = writer_.values.get(of.word);
    Value pairs = LLVMBuildBitCast(writer_, word, LLVMTypeOf(eight), "");
    if (!odd) pairs = LLVMBuildShl(writer_, pairs, eight, "");
    pairs = LLVMBuildBinOp(writer_, of.is_signed ? LLVMAShr : LLVMLShr, pairs, eight, "");
    return LLVMBuildBitCast(writer_, pairs, LLVMTypeOf(word), "");
  };
  Value even = by_words(name, {widened(a, false), widened(b, false)}, 16);
  return LLVMBuildAdd(writer_, even, by_words(name, {widened(a, true), widened(b, true)}, 16), "");
}

Value ByteDots::write(const Inst& inst) const {
  if (widest_ == 0 || inst.op != Op::add) return nullptr;
  const Type& type = writer_.source.type(inst.result());
  if (!has_words(type) || type.width() < narrowest || !std::has_single_bit(type.width()))
    return nullptr;

  // Products are taken off the end of the sum, which leaves whatever it began with.
  std::vector<std::array<Byte, 2>> products;
  const auto take = [&](ValueId term) {
    const Inst* product = made_by(term);
    if (product == nullptr || product->op != Op::multiply) return false;
    const std::optional<Byte> a = byte_of(product->operands[0]);
    const std::optional<Byte> b = byte_of(product->operands[1]);
    if (!a || !b || a->place != b->place) return false;
    products.push_back({*a, *b});
    return true;
  };
  ValueId rest = inst.result();
  while (products.size() < 4) {
    const Inst* sum = made_by(rest);
    if (sum == nullptr || sum->op != Op::add) {
      if (products.size() != 3 || !take(rest)) return nullptr;
      rest = no_value;
    } else if (take(sum->operands[1])) {
      rest = sum->operands[0];
    } else if (take(sum->operands[0])) {
      rest = sum->operands[1];
    } else {
      return nullptr;
    }
  }

  const auto [a, b] = products[0];
  const auto same = [&](const Byte& x, const Byte& y) {
    return x.is_signed == y.is_signed && writer_.values.get(x.word) == writer_.values.get(y.word);
  };
  unsigned places = 0;
  for (const auto& [x, y] : products) {
    if ((same(x, a) && same(y, b)) || (same(x, b) && same(y, a))) places |= 1U << x.place;
  }
  if (places != 15) return nullptr;
  Value dot = has_vnni_ ? write_fused(a, b) : write_in_pairs(a, b);
  return rest == no_value ? dot : LLVMBuildAdd(writer_, writer_.values.get(rest), dot, "");
}

}  // namespace wavekiln::jit
