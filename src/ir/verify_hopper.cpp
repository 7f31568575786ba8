// Type rules of the opcodes in opcodes_hopper.def.
#include <algorithm>

#include "ir/inst_check.h"

namespace wavekiln::ir {
namespace {

void require_u32(const InstCheck& check, std::size_t index) {
  check.require(is_scalar(check.operand(index), DType::u32), "have u32 numbers and addresses");
}

void require_mbarrier(const InstCheck& check, std::size_t index) {
  check.require(
      is_scalar(check.pointee(index), DType::u64) && check.operand(index).space == Space::shared,
      "point at a u64 in shared memory");
}

bool is_fragment(const Type& type) {
  return type.kind == TypeKind::vector && type.count == 8 && size_of(type.scalar) == 2;
}

bool is_words(const Type& type) {
  return type.kind == TypeKind::vector && type.count == 4 && type.scalar == DType::u32;
}

void require_sums(const InstCheck& check) {
  const Type& sums = check.pointee(0);
  check.require(check.operand(0).space == Space::thread && sums.kind == TypeKind::array &&
                    (sums.element == f32_type || sums.element == i32_type) && sums.stride == 4 &&
                    sums.count % 4 == 0 && sums.count >= 4 && sums.count <= 128,
                "point at a thread's array of 4, 8, ... or 128 f32 or i32");
}

void check_copy(const InstCheck& check) {
  const auto param = std::ranges::find(check.module.params, check.inst.operands[0], &Param::value);
  check.require(param != check.module.params.end() && param->matrix, "name a matrix parameter");
  const MatrixParam matrix = check.module.matrix(param->value);
  for (std::size_t i = 1; i <= 4; ++i) require_u32(check, i);
  const std::uint64_t rows = check.inst.immediates[0];
  const std::uint64_t row_bytes = check.inst.immediates[1] * size_of(matrix.element);
  check.require(
      rows >= 1 && rows <= 256 && (row_bytes == 32 || row_bytes == 64 || row_bytes == 128),
      "copy 1 to 256 rows of 32, 64 or 128 bytes");
  if (check.inst.op == Op::tma_load) return require_mbarrier(check, 5);
  check.require(matrix.aligned && !matrix.read_only, "write an aligned, writable matrix");
}

void check_wgmma(const InstCheck& check) {
  require_sums(check);
  const DType type = check.scalar(0);
  const bool halves = type == DType::f16 || type == DType::bf16;
  check.require(halves || type == DType::i8 || check.inst.immediate<Factors>(1) != Factors::plain,
                "multiply f16, bf16, tf32, i8 or 8-bit floats");
  check.require(halves || (check.inst.immediates[2] | check.inst.immediates[3]) == 0,
                "have K-major factors unless they have 16 bits");
  const Type& a = check.operand(1);
  check.require(
      is_scalar(a, DType::u64) || (is_words(a) && halves && check.inst.immediates[2] == 0),
      "have a descriptor or four K-major words for a");
  check.require(is_scalar(check.operand(2), DType::u64), "have a descriptor for b");
  check.require(is_scalar(check.operand(3), DType::boolean), "say whether it keeps the old sums");
}

}  // namespace

void check_hopper(const InstCheck& check) {
  const Inst& inst = check.inst;
  if (inst.op == Op::pin_registers && is_fragment(check.operand(0))) {
    return check.require(is_words(check.result()), "give four u32");
  }
  if (inst.op != Op::shared_address) check.require_no_result();
  switch (inst.op) {
    case Op::mbarrier_wait: require_u32(check, 1); [[fallthrough]];
    case Op::mbarrier_init:
    case Op::mbarrier_arrive: return require_mbarrier(check, 0);
    case Op::named_barrier:
    case Op::named_arrive:
      require_u32(check, 0);
      return check.require(inst.immediates[0] % 32 == 0, "count whole subgroups");
    case Op::tma_load:
    case Op::tma_store: return check_copy(check);
    case Op::shared_address:
      return check.require(check.operand(0).kind == TypeKind::pointer &&
                               check.operand(0).space == Space::shared &&
                               is_scalar(check.result(), DType::u32),
                           "turn a pointer to shared memory into a u32");
    case Op::store_matrices:
      require_u32(check, 0);
      return check.require(is_fragment(check.operand(1)), "store eight 16-bit scalars");
    case Op::wgmma: return check_wgmma(check);
    case Op::pin_registers: return require_sums(check);
    case Op::set_registers:
      return check.require(
          inst.immediates[0] % 8 == 0 && inst.immediates[0] >= 24 && inst.immediates[0] <= 256,
          "ask for 24, 32, ... or 256 registers");
    default: return;
  }
}

}  // namespace wavekiln::ir
