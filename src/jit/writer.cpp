// Types, constants and conversions between the forms in which values are held.
#include "jit/writer.h"

namespace wavekiln::jit {
namespace {

bool is_vector(LLVMTypeRef type) { return LLVMGetTypeKind(type) == LLVMVectorTypeKind; }

}  // namespace

Writer::Writer(const ir::Module& module, LLVMModuleRef output, const Machine& machine)
    : source(module),
      context(LLVMGetModuleContext(output)),
      permuted_words(machine.features.find("+avx512f") != std::string::npos ? 16
                     : machine.features.find("+avx2") != std::string::npos  ? 8
                                                                            : 0),
      output_(output),
      mask_registers_(machine.mask_registers),
      builder_(LLVMCreateBuilderInContext(context)) {}

LLVMTypeRef Writer::integer(unsigned bits) const { return LLVMIntTypeInContext(context, bits); }
LLVMTypeRef Writer::pointer() const { return LLVMPointerTypeInContext(context, 0); }

LLVMTypeRef Writer::stored_type(const ir::Type& type) const {
  if (type.kind == ir::TypeKind::pointer) return pointer();
  LLVMTypeRef scalar = integer(static_cast<unsigned>(size_of(type.scalar)) * 8);
  if (type.scalar == DType::f32) scalar = LLVMFloatTypeInContext(context);
  if (type.scalar == DType::f64) scalar = LLVMDoubleTypeInContext(context);
  return type.kind == ir::TypeKind::vector ? LLVMVectorType(scalar, type.count) : scalar;
}

LLVMTypeRef Writer::type(const ir::Type& type) const {
  if (type.kind == ir::TypeKind::pointer || type.scalar != DType::boolean) return stored_type(type);
  if (type.kind == ir::TypeKind::scalar) return integer(1);
  return LLVMVectorType(integer(mask_registers_ ? 1 : 32), type.count);
}

LLVMTypeRef Writer::like(LLVMTypeRef shape, LLVMTypeRef scalar) {
  return is_vector(shape) ? LLVMVectorType(scalar, LLVMGetVectorSize(shape)) : scalar;
}

Value Writer::number(unsigned bits, std::uint64_t value) const {
  return LLVMConstInt(integer(bits), value, 0);
}

Value Writer::constant(const ir::Type& type, std::uint64_t bits) const {
  LLVMTypeRef held = this->type(type);
  if (type.scalar == DType::boolean)
    return bits != 0 ? LLVMConstAllOnes(held) : LLVMConstNull(held);
  Value scalar = number(static_cast<unsigned>(size_of(type.scalar)) * 8, bits);
  return LLVMConstBitCast(is_vector(held) ? splat(scalar, type.count) : scalar, held);
}

Value Writer::splat(Value scalar, unsigned width) const {
  Value blank = LLVMGetPoison(LLVMVectorType(LLVMTypeOf(scalar), width));
  return LLVMBuildShuffleVector(*this,
                                LLVMBuildInsertElement(*this, blank, scalar, number(32, 0), ""),
                                blank, LLVMConstNull(LLVMVectorType(integer(32), width)), "");
}

Value Writer::to_condition(Value held) const {
  if (mask_registers_ || !is_vector(LLVMTypeOf(held))) return held;
  return LLVMBuildICmp(*this, LLVMIntSLT, held, LLVMConstNull(LLVMTypeOf(held)), "");
}

Value Writer::from_condition(Value condition) const {
  if (mask_registers_ || !is_vector(LLVMTypeOf(condition))) return condition;
  return LLVMBuildSExt(*this, condition, like(LLVMTypeOf(condition), integer(32)), "");
}

Value Writer::to_stored(Value held, const ir::Type& type) const {
  if (type.scalar != DType::boolean) return held;
  return LLVMBuildZExt(*this, to_condition(held), stored_type(type), "");
}

Value Writer::from_stored(Value stored, const ir::Type& type) const {
  if (type.scalar != DType::boolean) return stored;
  return from_condition(
      LLVMBuildICmp(*this, LLVMIntNE, stored, LLVMConstNull(LLVMTypeOf(stored)), ""));
}

Value Writer::offset(Value base, Value bytes) const {
  return LLVMBuildGEP2(*this, integer(8), base, &bytes, 1, "");
}

Value Writer::call(std::string_view intrinsic, std::vector<LLVMTypeRef> overloads,
                   std::vector<Value> arguments) const {
  const unsigned id = LLVMLookupIntrinsicID(intrinsic.data(), intrinsic.size());
  ensure(id != 0, "LLVM has the intrinsic");
  Value function = LLVMGetIntrinsicDeclaration(output_, id, overloads.data(), overloads.size());
  return LLVMBuildCall2(*this, LLVMGlobalGetValueType(function), function, arguments.data(),
                        static_cast<unsigned>(arguments.size()), "");
}

}  // namespace wavekiln::jit
