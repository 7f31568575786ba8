// A window becomes a tensor layout, and its transposition a tensor view.
#include "spirv/writer/matrices.h"

#include <algorithm>

namespace wavekiln::spirv {

using enum spv::Op;
using spv::Capability;

MatrixUse matrix_use(const ir::Module& module) {
  MatrixUse use = MatrixUse::none;
  ir::for_each_inst(module.body, [&](const ir::Inst& inst) {
    for (const ir::ValueId result : inst.results) {
      const ir::Type& type = module.type(result);
      if (type.kind != ir::TypeKind::cooperative) continue;
      use = std::max(use, type.whole_workgroup ? MatrixUse::workgroup : MatrixUse::subgroups);
    }
  });
  return use;
}

Id Matrices::element_type(DType scalar) {
  if (scalar == DType::bf16) {
    out_.require(Capability::BFloat16TypeKHR);
    out_.require(Capability::BFloat16CooperativeMatrixKHR);
    return out_.unique_type(OpTypeFloat, words(16, spv::FPEncoding::BFloat16KHR));
  }
  const Id plain = out_.type(scalar);
  return is_signed_integer(scalar) ? out_.unique_type(OpTypeInt, words(size_of(scalar) * 8, 1))
                                   : plain;
}

Id Matrices::type(const ir::Type& matrix) {
  using enum spv::CooperativeMatrixUse;
  constexpr std::array uses{MatrixAKHR, MatrixBKHR, MatrixAccumulatorKHR};
  out_.require(Capability::CooperativeMatrixKHR);
  return out_.unique_type(
      OpTypeCooperativeMatrixKHR,
      {element_type(matrix.scalar),
       out_.u32(matrix.whole_workgroup ? spv::Scope::Workgroup : spv::Scope::Subgroup),
       out_.u32(matrix.rows), out_.u32(matrix.cols),
       out_.u32(uses.at(static_cast<std::size_t>(matrix.role)))});
}

Id Matrices::constant(const ir::Type& matrix, std::uint64_t bits) {
  const Id element =
      out_.unique_constant(OpConstant, element_type(matrix.scalar),
                           size_of(matrix.scalar) == 8 ? words(bits, bits >> 32) : words(bits));
  return out_.unique_constant(OpConstantComposite, type(matrix), {element});
}

/// `placing` is a stride and a window. `rows` and `cols` are the matrix's as it lies in memory.
Id Matrices::tensor_layout(const Ids& placing, std::uint32_t rows, std::uint32_t cols) {
  out_.require(Capability::TensorAddressingNV);
  out_.require(Capability::CooperativeMatrixTensorAddressingNV);
  const bool clips = placing.size() == 5;
  const auto mode = clips ? spv::TensorClampMode::Constant : spv::TensorClampMode::Undefined;
  const Id type = out_.unique_type(OpTypeTensorLayoutNV, {out_.u32(2), out_.u32(mode)});
  const Id stride = placing[0];
  Id layout = out_.compute(OpCreateTensorLayoutNV, type);
  layout = out_.compute(OpTensorLayoutSetDimensionNV, type, layout,
                        clips ? placing[1] : out_.u32(INT32_MAX), clips ? placing[2] : stride);
  layout = out_.compute(OpTensorLayoutSetStrideNV, type, layout, stride, out_.u32(1));
  return out_.compute(OpTensorLayoutSliceNV, type, layout, placing[placing.size() - 2],
                      out_.u32(rows), placing.back(), out_.u32(cols));
}

Id Matrices::transfer(const ir::Inst& inst, Id pointer, Ids operands) {
  const bool stores = inst.op == ir::Op::cooperative_store;
  const bool transposed = inst.immediate(0) != 0;
  const ir::Type& place = module_.type(inst.operands[0]);
  ir::Type matrix = module_.type(stores ? inst.operands.back() : inst.result());
  Id stored = 0;
  if (stores) {
    stored = operands.back();
    operands.pop_back();
    if (module_.types.size_of(place.element) != size_of(matrix.scalar)) {
      matrix.scalar = DType::f16;
      stored = out_.compute(OpFConvert, type(matrix), stored);
    }
  }
  Words how = words(place.space == ir::Space::shared ? spv::MemoryAccessMask::NonPrivatePointer
                                                     : spv::MemoryAccessMask::MaskNone);
  if (operands.size() == 1) {
    using enum spv::CooperativeMatrixLayout;
    how = words(out_.u32(transposed ? ColumnMajorKHR : RowMajorKHR), operands[0], how);
    if (!stores) return out_.compute(OpCooperativeMatrixLoadKHR, type(matrix), pointer, how);
    out_.emit(OpCooperativeMatrixStoreKHR, pointer, stored, how);
    return 0;
  }

  const Id layout = tensor_layout(operands, transposed ? matrix.cols : matrix.rows,
                                  transposed ? matrix.rows : matrix.cols);
  if (transposed) {
    const Id swapped =
        out_.unique_type(OpTypeTensorViewNV,
                         {out_.u32(2), out_.constant(DType::boolean, 0), out_.u32(1), out_.u32(0)});
    how = words(how, spv::TensorAddressingOperandsMask::TensorView,
                out_.compute(OpCreateTensorViewNV, swapped));
  } else {
    how = words(how, spv::TensorAddressingOperandsMask::MaskNone);
  }
  if (stores) {
    out_.emit(OpCooperativeMatrixStoreTensorNV, pointer, stored, layout, how);
    return 0;
  }
  // The object would give the elements that a view clips, and ours clip none.
  return out_.compute(OpCooperativeMatrixLoadTensorNV, type(matrix), pointer,
                      out_.compute(OpUndef, type(matrix)), layout, how);
}

Id Matrices::multiply(const ir::Inst& inst, const Ids& operands) {
  // A bit each for the signs of both factors, the sum and the result.
  Word signs = 0;
  for (std::size_t i = 0; i < 4; ++i) {
    const ir::ValueId matrix = i < 3 ? inst.operands[i] : inst.result();
    if (is_signed_integer(module_.type(matrix).scalar)) signs |= 1U << i;
  }
  return out_.compute(OpCooperativeMatrixMulAddKHR, type(module_.type(inst.result())), operands,
                      signs);
}

Id Matrices::map(const ir::Inst& inst, Id matrix, Id function, const Ids& captured) {
  out_.require(Capability::CooperativeMatrixPerElementOperationsNV);
  return out_.compute(OpCooperativeMatrixPerElementOpNV, type(module_.type(inst.result())), matrix,
                      function, captured);
}

}  // namespace wavekiln::spirv
