// Arithmetic and the instructions that rearrange vectors. Earlier passes have removed the operands
// on which LLVM's instructions differ from the IR's, and the functions that it would call out for.
#include <algorithm>
#include <numeric>

#include "ir/evaluate.h"
#include "jit/writer.h"

namespace wavekiln::jit {
namespace {

using ir::Op;

/// Lets a product and a sum become one fused instruction, as on every other device.
Value contracted(Value value) {
  if (LLVMIsAInstruction(value) != nullptr) LLVMSetFastMathFlags(value, LLVMFastMathAllowContract);
  return value;
}

Value write_float(const Writer& writer, Op op, const std::vector<Value>& in) {
  const auto call = [&](std::string_view name) {
    return writer.call(name, {LLVMTypeOf(in[0])}, in);
  };
  // The inner choice is x86's own minimum or maximum; the outer lets a NaN lose on either side.
  const auto choose = [&](LLVMRealPredicate wins) {
    Value second_wins = LLVMBuildFCmp(writer, wins, in[1], in[0], "");
    Value chosen = LLVMBuildSelect(writer, second_wins, in[1], in[0], "");
    Value first_is_nan = LLVMBuildFCmp(writer, LLVMRealUNO, in[0], in[0], "");
    return LLVMBuildSelect(writer, first_is_nan, in[1], chosen, "");
  };
  switch (op) {
    case Op::add: return contracted(LLVMBuildFAdd(writer, in[0], in[1], ""));
    case Op::subtract: return contracted(LLVMBuildFSub(writer, in[0], in[1], ""));
    case Op::multiply: return contracted(LLVMBuildFMul(writer, in[0], in[1], ""));
    case Op::divide: return LLVMBuildFDiv(writer, in[0], in[1], "");
    case Op::min: return choose(LLVMRealOLT);
    case Op::max: return choose(LLVMRealOGT);
    case Op::negate: return LLVMBuildFNeg(writer, in[0], "");
    case Op::abs: return call("llvm.fabs");
    case Op::fma: return call("llvm.fma");
    case Op::sqrt: return call("llvm.sqrt");
    case Op::floor: return call("llvm.floor");
    case Op::ceil: return call("llvm.ceil");
    case Op::trunc: return call("llvm.trunc");
    case Op::rint: return call("llvm.rint");
    default: internal_error("mathematical functions have been expanded");
  }
}

Value write_integer(const Writer& writer, Op op, bool is_signed, const std::vector<Value>& in) {
  const auto binary = [&](LLVMOpcode code) {
    return LLVMBuildBinOp(writer, code, in[0], in[1], "");
  };
  LLVMTypeRef type = LLVMTypeOf(in[0]);
  switch (op) {
    case Op::add: return binary(LLVMAdd);
    case Op::subtract: return binary(LLVMSub);
    case Op::multiply: return binary(LLVMMul);
    case Op::divide: return binary(is_signed ? LLVMSDiv : LLVMUDiv);
    case Op::remainder: return binary(is_signed ? LLVMSRem : LLVMURem);
    case Op::min: return writer.call(is_signed ? "llvm.smin" : "llvm.umin", {type}, in);
    case Op::max: return writer.call(is_signed ? "llvm.smax" : "llvm.umax", {type}, in);
    case Op::negate: return LLVMBuildNeg(writer, in[0], "");
    case Op::abs:
      return is_signed ? writer.call("llvm.abs", {type}, {in[0], writer.number(1, 0)}) : in[0];
    case Op::bit_and: return binary(LLVMAnd);
    case Op::bit_or: return binary(LLVMOr);
    case Op::bit_xor: return binary(LLVMXor);
    case Op::bit_not: return LLVMBuildNot(writer, in[0], "");
    case Op::shift_left: return binary(LLVMShl);
    case Op::shift_right: return binary(is_signed ? LLVMAShr : LLVMLShr);
    case Op::bit_count: return writer.call("llvm.ctpop", {type}, in);
    case Op::leading_zeros: return writer.call("llvm.ctlz", {type}, {in[0], writer.number(1, 0)});
    case Op::bit_reverse: return writer.call("llvm.bitreverse", {type}, in);
    default: internal_error("the operation takes integers");
  }
}

Value write_comparison(const Writer& writer, Op op, DType type, Value a, Value b) {
  const auto which = static_cast<std::size_t>(op) - static_cast<std::size_t>(Op::equal);
  constexpr std::array floats{LLVMRealOEQ, LLVMRealUNE, LLVMRealOLT, LLVMRealOLE};
  constexpr std::array with_sign{LLVMIntEQ, LLVMIntNE, LLVMIntSLT, LLVMIntSLE};
  constexpr std::array without_sign{LLVMIntEQ, LLVMIntNE, LLVMIntULT, LLVMIntULE};
  const auto& integers = is_signed_integer(type) ? with_sign : without_sign;
  return writer.from_condition(is_float(type) ? LLVMBuildFCmp(writer, floats[which], a, b, "")
                                              : LLVMBuildICmp(writer, integers[which], a, b, ""));
}

Value write_conversion(const Writer& writer, Value value, const ir::Type& from,
                       const ir::Type& to) {
  LLVMTypeRef result = writer.type(to);
  if (from.scalar == to.scalar) return value;
  if (to.scalar == DType::boolean) {
    return write_comparison(writer, Op::not_equal, from.scalar, value, writer.constant(from, 0));
  }
  if (from.scalar == DType::boolean) value = writer.to_condition(value);
  LLVMTypeRef half = Writer::like(result, LLVMHalfTypeInContext(writer.context));
  if (from.scalar == DType::f16) value = LLVMBuildBitCast(writer, value, half, "");
  const LLVMOpcode code = LLVMGetCastOpcode(
      value, static_cast<LLVMBool>(is_signed_integer(from.scalar)),
      to.scalar == DType::f16 ? half : result, static_cast<LLVMBool>(is_signed_integer(to.scalar)));
  if (to.scalar != DType::f16) return LLVMBuildCast(writer, code, value, result, "");
  return LLVMBuildBitCast(writer, LLVMBuildCast(writer, code, value, half, ""), result, "");
}

Value constant_vector(const Writer& writer, unsigned bits,
                      const std::vector<std::uint64_t>& numbers) {
  std::vector<Value> elements;
  elements.reserve(numbers.size());
  for (const std::uint64_t number : numbers) elements.push_back(writer.number(bits, number));
  return LLVMConstVector(elements.data(), static_cast<unsigned>(elements.size()));
}

/// LLVM finds x86's instruction for this by itself only if all of the result is used.
Value write_permutation(const Writer& writer, const ir::Inst& inst) {
  Value vector = writer.operand(inst, 0);
  Value lanes = writer.operand(inst, 1);
  const ir::Type& result = writer.source.type(inst.result());
  if (result == writer.source.type(inst.operands[0]) && size_of(result.scalar) == 4 &&
      (result.count == 8 || result.count == 16) && result.count <= writer.permuted_words) {
    Value picked =
        writer.call(result.count == 8 ? "llvm.x86.avx2.permd" : "llvm.x86.avx512.permvar.si.512",
                    {}, {LLVMBuildBitCast(writer, vector, LLVMTypeOf(lanes), ""), lanes});
    return LLVMBuildBitCast(writer, picked, writer.type(result), "");
  }
  Value picked = LLVMGetPoison(writer.type(result));
  for (unsigned i = 0; i < result.count; ++i) {
    Value lane = LLVMBuildExtractElement(writer, lanes, writer.number(32, i), "");
    picked =
        LLVMBuildInsertElement(writer, picked, LLVMBuildExtractElement(writer, vector, lane, ""),
                               writer.number(32, i), "");
  }
  return picked;
}

}  // namespace

Value write_arithmetic(const Writer& writer, const ir::Inst& inst) {
  std::vector<Value> in;
  for (const ir::ValueId operand : inst.operands) in.push_back(writer.values.get(operand));
  const ir::Type& type = writer.source.type(inst.operands.back());
  const ir::Type& result = writer.source.type(inst.result());
  switch (inst.op) {
    case Op::select: return LLVMBuildSelect(writer, writer.to_condition(in[0]), in[1], in[2], "");
    case Op::convert: return write_conversion(writer, in[0], type, result);
    case Op::bitcast: return LLVMBuildBitCast(writer, in[0], writer.type(result), "");
    case Op::rsqrt:
      return LLVMBuildFDiv(writer, writer.constant(type, ir::bits_of(type.scalar, 1)),
                           write_float(writer, Op::sqrt, in), "");
    default: break;
  }
  if (ir::info(inst.op).rule == ir::Rule::comparison) {
    return write_comparison(writer, inst.op, type.scalar, in[0], in[1]);
  }
  return is_float(type.scalar) ? write_float(writer, inst.op, in)
                               : write_integer(writer, inst.op, is_signed_integer(type.scalar), in);
}

Value write_vector_op(const Writer& writer, const ir::Inst& inst) {
  const ir::Type& result = writer.source.type(inst.result());
  // A bool is held in one way alone and in another in a vector.
  const auto element = [&](std::size_t index) {
    return LLVMBuildSExtOrBitCast(writer, writer.operand(inst, index),
                                  LLVMGetElementType(writer.type(result)), "");
  };
  const auto extract = [&](Value lane) {
    Value scalar = LLVMBuildExtractElement(writer, writer.operand(inst, 0), lane, "");
    return LLVMBuildTruncOrBitCast(writer, scalar, writer.type(result), "");
  };
  switch (inst.op) {
    case Op::extract: return extract(writer.number(32, inst.immediates[0]));
    case Op::extract_lane:
      return result.width() == 1 ? extract(writer.operand(inst, 1))
                                 : write_permutation(writer, inst);
    case Op::insert_lane:
      return LLVMBuildInsertElement(writer, writer.operand(inst, 0), element(2),
                                    writer.operand(inst, 1), "");
    case Op::broadcast: return writer.splat(element(0), result.count);
    case Op::compose: {
      std::vector<Value> elements(result.count);
      for (unsigned i = 0; i < result.count; ++i) elements[i] = element(i);
      if (std::ranges::all_of(elements, LLVMIsConstant)) {
        return LLVMConstVector(elements.data(), result.count);
      }
      Value vector = LLVMGetPoison(writer.type(result));
      for (unsigned i = 0; i < result.count; ++i) {
        vector = LLVMBuildInsertElement(writer, vector, elements[i], writer.number(32, i), "");
      }
      return vector;
    }
    case Op::lane_numbers: {
      std::vector<std::uint64_t> numbers(result.count);
      std::iota(numbers.begin(), numbers.end(), 0);
      return constant_vector(writer, static_cast<unsigned>(size_of(result.scalar)) * 8, numbers);
    }
    case Op::shuffle:
      return LLVMBuildShuffleVector(writer, writer.operand(inst, 0), writer.operand(inst, 1),
                                    constant_vector(writer, 32, inst.immediates), "");
    case Op::mask_bits: {
      Value bits = LLVMBuildBitCast(writer, writer.to_condition(writer.operand(inst, 0)),
                                    writer.integer(writer.source.type(inst.operands[0]).count), "");
      return LLVMBuildZExtOrBitCast(writer, bits, writer.integer(64), "");
    }
    case Op::lowest_bit: {
      Value place = writer.call("llvm.cttz", {writer.integer(64)},
                                {writer.operand(inst, 0), writer.number(1, 0)});
      return LLVMBuildTrunc(writer, place, writer.integer(32), "");
    }
    default: internal_error("the opcode belongs to the lane level");
  }
}

}  // namespace wavekiln::jit
