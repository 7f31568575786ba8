// Writes one LLVM function, and knows how the IR's types are held there.
//
// Both 16-bit floats are held as i16. Without mask registers a mask is held as i32 elements of all
// ones or all zeros, which is what comparisons give and blends take; LLVM would otherwise pack it
// into narrower elements and unpack it again at every branch.
#pragma once

#include <string_view>
#include <vector>

#include "ir/module.h"
#include "jit/generator.h"
#include "jit/handles.h"

namespace wavekiln::jit {

using Value = LLVMValueRef;

class Writer {
 public:
  Writer(const ir::Module& module, LLVMModuleRef output, const Machine& machine);

  const ir::Module& source;
  LLVMContextRef context;
  ir::ValueMap<Value> values;
  /// The most words that the machine permutes by variable indices in one instruction, or 0.
  const unsigned permuted_words;

  /// So that the writer can be passed to LLVMBuild functions.
  operator LLVMBuilderRef() const { return builder_.get(); }

  [[nodiscard]] Value operand(const ir::Inst& inst, std::size_t index) const {
    return values.get(inst.operands[index]);
  }

  [[nodiscard]] LLVMTypeRef integer(unsigned bits) const;
  [[nodiscard]] LLVMTypeRef pointer() const;
  /// How a value is held in registers, and in memory, where a bool is a byte.
  [[nodiscard]] LLVMTypeRef type(const ir::Type& type) const;
  [[nodiscard]] LLVMTypeRef stored_type(const ir::Type& type) const;
  /// `scalar`, or a vector of it as wide as `shape`.
  static LLVMTypeRef like(LLVMTypeRef shape, LLVMTypeRef scalar);

  [[nodiscard]] Value constant(const ir::Type& type, std::uint64_t bits) const;
  [[nodiscard]] Value number(unsigned bits, std::uint64_t value) const;
  [[nodiscard]] Value splat(Value scalar, unsigned width) const;

  /// Between a bool or mask as it is held and LLVM's own i1.
  [[nodiscard]] Value to_condition(Value held) const;
  [[nodiscard]] Value from_condition(Value condition) const;
  /// Between a value as it is held and its form in memory.
  [[nodiscard]] Value to_stored(Value held, const ir::Type& type) const;
  [[nodiscard]] Value from_stored(Value stored, const ir::Type& type) const;

  [[nodiscard]] Value offset(Value base, Value bytes) const;
  Value call(std::string_view intrinsic, std::vector<LLVMTypeRef> overloads,
             std::vector<Value> arguments) const;

 private:
  LLVMModuleRef output_;
  bool mask_registers_;
  Owned<LLVMBuilderRef, LLVMDisposeBuilder> builder_;
};

// Each writes one instruction of its family and gives the result, if there is one.
Value write_arithmetic(const Writer& writer, const ir::Inst& inst);
Value write_vector_op(const Writer& writer, const ir::Inst& inst);
Value write_memory_op(const Writer& writer, const ir::Inst& inst);

}  // namespace wavekiln::jit
