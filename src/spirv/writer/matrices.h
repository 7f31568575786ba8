// Cooperative matrices: those of SPV_KHR_cooperative_matrix, and the whole workgroup's of
// SPV_NV_cooperative_matrix2.
#pragma once

#include "ir/module.h"
#include "spirv/writer/assembler.h"

namespace wavekiln::spirv {

enum class MatrixUse : std::uint8_t { none, subgroups, workgroup };

/// The most threads that share one of the module's matrices.
MatrixUse matrix_use(const ir::Module& module);

class Matrices {
 public:
  Matrices(Assembler& out, const ir::Module& module)
      : out_(out), module_(module), any_(matrix_use(module) != MatrixUse::none) {}

  [[nodiscard]] bool any() const { return any_; }
  Id type(const ir::Type& matrix);
  /// Unlike other values', the types of elements may be signed, or bf16.
  Id element_type(DType scalar);
  Id constant(const ir::Type& matrix, std::uint64_t bits);

  /// A `cooperative_load` or `cooperative_store`; `operands` are those after the pointer.
  Id transfer(const ir::Inst& inst, Id pointer, Ids operands);
  Id multiply(const ir::Inst& inst, const Ids& operands);
  /// `function` takes a row, a column, an element and then the `captured` values.
  Id map(const ir::Inst& inst, Id matrix, Id function, const Ids& captured);

 private:
  Id tensor_layout(const Ids& placing, std::uint32_t rows, std::uint32_t cols);

  Assembler& out_;
  const ir::Module& module_;
  bool any_;
};

}  // namespace wavekiln::spirv
