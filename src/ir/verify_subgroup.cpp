// Type rules of the opcodes in opcodes_subgroup.def.
#include "ir/inst_check.h"

namespace wavekiln::ir {
namespace {

void require_element(const InstCheck& check, std::size_t index, Space space) {
  check.require(
      check.pointee(index).kind == TypeKind::scalar && check.operand(index).space == space,
      "point at an element in the right space");
}

void check_mma_sync(const InstCheck& check) {
  const DType type = check.scalar(0);
  const std::uint64_t rows = check.inst.immediates[1];
  const std::uint64_t depth_bytes = check.inst.immediates[2] * size_of(type);
  const auto holds = [&](std::size_t index, std::uint64_t subgroup_bytes) {
    const Type& share = check.operand(index);
    return is_scalar_or_vector(share) &&
           32 * size_of(share.scalar) * share.width() == subgroup_bytes;
  };
  check.require(holds(0, rows * depth_bytes) && holds(1, 8 * depth_bytes),
                "have a lane's share of each factor");
  check.require(check.operand(2).width() == rows / 4 && check.result() == check.operand(2),
                "take and give a lane's share of the sums");
}

void check_cooperative_mma(const InstCheck& check) {
  const auto matrix = [&](std::size_t index, Role role) -> const Type& {
    const Type& type = check.operand(index);
    check.require(type.kind == TypeKind::cooperative && type.role == role &&
                      type.whole_workgroup == check.result().whole_workgroup,
                  "take a left factor, a right factor and a sum of the same threads");
    return type;
  };
  const Type& a = matrix(0, Role::left);
  const Type& b = matrix(1, Role::right);
  const Type& sum = matrix(2, Role::sum);
  check.require(
      a.cols == b.rows && sum.rows == a.rows && sum.cols == b.cols && check.result() == sum,
      "have sides that fit together");
}

}  // namespace

void check_warp(const InstCheck& check) {
  switch (check.inst.op) {
    case Op::load_matrices:
      require_element(check, 0, Space::shared);
      return check.require(check.result().scalar == DType::u32 &&
                               (check.result().width() == 2 || check.result().width() == 4),
                           "give two or four u32");
    case Op::mma_sync: return check_mma_sync(check);
    case Op::async_copy:
      require_element(check, 0, Space::shared);
      check.require(check.pointee(1) == check.pointee(0) && is_scalar(check.operand(2), DType::u32),
                    "copy a u32 number of bytes between elements of one type");
      [[fallthrough]];
    default: return check.require_no_result();
  }
}

void check_cooperative(const InstCheck& check) {
  const Inst& inst = check.inst;
  if (inst.op == Op::cooperative_mma) return check_cooperative_mma(check);
  const bool stores = inst.op == Op::cooperative_store;
  const std::size_t placing = inst.operands.size() - (stores ? 1 : 0);
  check.require(placing == 2 || placing == 4 || placing == 6,
                "have a pointer, a stride and a window of 0, 2 or 4 numbers");
  for (std::size_t i = 1; i < placing; ++i) {
    check.require(is_scalar(check.operand(i), DType::u32), "place its matrix by u32");
  }
  if (stores) check.require_no_result();
  const Type& matrix = stores ? check.operand(placing) : check.result();
  // A store may round f32 to f16.
  const bool rounds =
      stores && matrix.scalar == DType::f32 && size_of(check.pointee(0).scalar) == 2;
  check.require(matrix.kind == TypeKind::cooperative && check.pointee(0).kind == TypeKind::scalar &&
                    (size_of(check.pointee(0).scalar) == size_of(matrix.scalar) || rounds),
                "move a cooperative matrix, and point at an element of its size");
}

}  // namespace wavekiln::ir
