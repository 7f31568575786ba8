// Type rules of the opcodes in opcodes_lane.def.
#include <algorithm>

#include "ir/inst_check.h"

namespace wavekiln::ir {
namespace {

bool is_vector(const Type& type) { return type.kind == TypeKind::vector; }

void require_mask(const InstCheck& check, std::size_t index, const Type& data) {
  const Type& mask = check.operand(index);
  check.require(is_vector(mask) && mask.scalar == DType::boolean && mask.count == data.count,
                "have a mask with a bool for each element");
}

void check_shuffle(const InstCheck& check) {
  const Type& from = check.operand(0);
  const Type& result = check.result();
  check.require(is_vector(from) && check.operand(1) == from, "take two vectors of one type");
  check.require(is_vector(result) && result.scalar == from.scalar &&
                    result.count == check.inst.immediates.size(),
                "give an element for each of its immediates");
  check.require(std::ranges::max(check.inst.immediates) < 2 * std::uint64_t{from.count},
                "name elements of its operands");
}

void check_lane_access(const InstCheck& check) {
  const Type& vector = check.operand(0);
  if (const Type& lanes = check.operand(1); check.inst.op == Op::extract_lane && is_vector(lanes)) {
    const Type& result = check.result();
    check.require(is_vector(vector) && lanes.scalar == DType::u32 && is_vector(result) &&
                      result.scalar == vector.scalar && result.count == lanes.count,
                  "give the vector's scalar for each u32 lane");
    return;
  }
  check.require(is_vector(vector) && is_scalar(check.operand(1), DType::u32),
                "take a vector and a u32 lane");
  if (check.inst.op == Op::extract_lane) {
    check.require(is_scalar(check.result(), vector.scalar), "give the vector's scalar");
    return;
  }
  check.require(is_scalar(check.operand(2), vector.scalar) && check.result() == vector,
                "put the vector's scalar into it");
}

void check_indexed(const InstCheck& check, const Type& data) {
  const Type& indices = check.operand(1);
  check.require(is_vector(data) && is_scalar(check.pointee(0), data.scalar),
                "move a vector of what its pointer points at");
  check.require(is_vector(indices) && indices.count == data.count &&
                    (indices.scalar == DType::i32 || indices.scalar == DType::i64),
                "have an i32 or i64 index for each element");
}

void check_memory(const InstCheck& check) {
  check.require(check.operand(0).kind == TypeKind::pointer, "take a pointer first");
  switch (check.inst.op) {
    case Op::offset:
      check.require(is_scalar(check.operand(1), DType::i64), "count bytes in an i64");
      check.require(check.result().kind == TypeKind::pointer &&
                        check.result().space == check.operand(0).space,
                    "give a pointer into the same space");
      return;
    case Op::masked_load:
      check.require(check.result() == check.pointee(0), "give what its pointer points at");
      require_mask(check, 1, check.result());
      return;
    case Op::gather: check_indexed(check, check.result()); return;
    case Op::masked_store:
      check.require(check.operand(1) == check.pointee(0), "store what its pointer points at");
      require_mask(check, 2, check.operand(1));
      break;
    case Op::scatter:
      check_indexed(check, check.operand(2));
      require_mask(check, 3, check.operand(2));
      break;
    default: break;
  }
  check.require_no_result();
}

}  // namespace

void check_lane(const InstCheck& check) {
  switch (check.inst.op) {
    case Op::broadcast:
      check.require(is_vector(check.result()) && is_scalar(check.operand(0), check.result().scalar),
                    "give a vector of its scalar");
      break;
    case Op::lane_numbers:
      check.require(is_vector(check.result()) && is_integer(check.result().scalar),
                    "give a vector of integers");
      break;
    case Op::shuffle: check_shuffle(check); break;
    case Op::extract_lane:
    case Op::insert_lane: check_lane_access(check); break;
    case Op::mask_bits:
      require_mask(check, 0, check.operand(0));
      check.require(check.operand(0).count <= 64 && is_scalar(check.result(), DType::u64),
                    "put at most 64 lanes into a u64");
      break;
    case Op::lowest_bit:
      check.require(is_scalar(check.operand(0), DType::u64), "take a u64");
      [[fallthrough]];
    case Op::vector_index:
      check.require(is_scalar(check.result(), DType::u32), "give a u32");
      break;
    case Op::fence:
    case Op::suspend: check.require_no_result(); break;
    default: check_memory(check);
  }
}

}  // namespace wavekiln::ir
