// Type rules of the tile instructions.
#include <algorithm>

#include "ir/inst_check.h"

namespace wavekiln::ir {
namespace {

Type tile(const InstCheck& check, Type type) {
  check.require(type.kind == TypeKind::tile, "work on tiles");
  return type;
}

void check_transfer(const InstCheck& check) {
  const bool stores = check.inst.op == Op::tile_store;
  const auto param = std::ranges::find(check.module.params, check.inst.operands[0], &Param::value);
  check.require(param != check.module.params.end() && param->matrix, "name a matrix parameter");
  for (std::size_t i = 1; i <= 3; ++i) {
    check.require(is_scalar(check.operand(i), DType::u32), "place its tile by three u32");
  }
  const DType element = check.module.matrix(param->value).element;
  check.require(tile(check, stores ? check.operand(4) : check.result()).scalar == element,
                "move a tile of the matrix's element type");
  if (stores) {
    check.require_no_result();
  } else {
    check.require(is_scalar(check.operand(4), element), "fill with the matrix's element type");
  }
}

void check_reduce(const InstCheck& check) {
  Type reduced = tile(check, check.operand(0));
  check.require(check.inst.immediates[1] < 2, "name axis 0 or 1");
  (check.inst.immediates[1] == 0 ? reduced.rows : reduced.cols) = 1;
  check.require(check.result() == reduced, "leave one row or column");
  check.require(
      reduced.scalar != DType::boolean && check.inst.immediate<Combine>(0) <= Combine::max,
      "add, multiply or compare numbers");
}

void check_mma(const InstCheck& check) {
  const Type a = tile(check, check.operand(0));
  const Type b = tile(check, check.operand(1));
  const Type sum = tile(check, check.operand(2));
  check.require(
      a.cols == b.rows && sum.rows == a.rows && sum.cols == b.cols && check.result() == sum,
      "have sides that fit together");
  check.require(a.scalar == b.scalar && a.scalar != DType::boolean && sum.scalar != DType::boolean,
                "multiply numbers of one type");
  const auto factors = check.inst.immediate<Factors>(0);
  check.require(
      factors == Factors::plain || a.scalar == (factors == Factors::tf32 ? DType::f32 : DType::u8),
      "have f32 for tf32, and u8 for 8-bit floats");
}

}  // namespace

void check_tile(const InstCheck& check) {
  switch (check.inst.op) {
    case Op::tile_load:
    case Op::tile_store: return check_transfer(check);
    case Op::tile_full:
      return check.require(is_scalar(check.operand(0), tile(check, check.result()).scalar),
                           "take a scalar of the tile's element type");
    case Op::tile_iota:
      return check.require(
          tile(check, check.result()).scalar == DType::u32 && check.inst.immediates[0] < 2,
          "count in u32 along axis 0 or 1");
    case Op::tile_reduce: return check_reduce(check);
    case Op::tile_mma: return check_mma(check);
    default: {
      Type swapped = tile(check, check.operand(0));
      std::swap(swapped.rows, swapped.cols);
      return check.require(check.result() == swapped, "swap the tile's sides");
    }
  }
}

}  // namespace wavekiln::ir
