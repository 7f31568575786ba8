// Type rules of arithmetic, memory and subgroup instructions.
#include <algorithm>
#include <bit>

#include "ir/evaluate.h"
#include "ir/inst_check.h"

namespace wavekiln::ir {
namespace {

bool is_index(const Type& type) {
  return type.kind == TypeKind::scalar && is_integer(type.scalar) && size_of(type.scalar) >= 4;
}

bool operands_are(const InstCheck& check, const Type& type, std::size_t first = 0) {
  for (std::size_t i = first; i < check.inst.operands.size(); ++i) {
    if (check.operand(i) != type) return false;
  }
  return true;
}

bool suits(Combine combine, DType type) {
  if (combine == Combine::exchange) return true;
  return info(op_for(combine)).rule == Rule::bits ? !is_float(type) : type != DType::boolean;
}

void check_arithmetic(const InstCheck& check, Rule rule) {
  const Type& type = check.result();
  check.require(is_scalar_or_vector(type) && operands_are(check, type),
                "have operands and a result of one scalar or vector type");
  if (rule == Rule::numbers) check.require(type.scalar != DType::boolean, "take numbers");
  if (rule == Rule::bits) check.require(!is_float(type.scalar), "take integers or booleans");
  if (rule == Rule::integers) check.require(is_integer(type.scalar), "take integers");
  if (rule == Rule::floats) check.require(is_float(type.scalar), "take floats");
  if (check.inst.op >= Op::fast_exp2 && check.inst.op <= Op::fast_cos) {
    check.require(type.scalar == DType::f32, "take f32");
  }
}

void check_statement(const InstCheck& check) {
  check.require_no_result();
  if (check.inst.op != Op::print && check.inst.op != Op::fail) return;
  check.require(check.inst.immediates[0] < check.module.texts.size(), "name a text");
  for (const ValueId operand : check.inst.operands) {
    check.require(check.module.type(operand).kind == TypeKind::scalar, "take only scalars");
  }
}

/// Comparisons, conversions and bitcasts: the width stays and the scalar may change.
void check_retyping(const InstCheck& check, Rule rule) {
  const Type& from = check.operand(0);
  const Type& to = check.result();
  check.require(is_scalar_or_vector(from) && from.kind == to.kind && from.count == to.count,
                "keep the width of a scalar or vector");
  if (rule == Rule::comparison) {
    check.require(operands_are(check, from) && to.scalar == DType::boolean,
                  "compare equal types into booleans");
    check.require(from.scalar != DType::boolean || check.inst.op <= Op::not_equal, "take numbers");
  }
  if (rule == Rule::bitcast) {
    check.require(size_of(from.scalar) == size_of(to.scalar) && from.scalar != DType::boolean &&
                      to.scalar != DType::boolean,
                  "go between numbers of one size");
  }
}

void check_constant(const InstCheck& check) {
  const Type& type = check.result();
  check.require(type.kind <= TypeKind::cooperative, "give a scalar or vector");
  check.require(check.inst.immediates[0] <= identity_bits(Combine::bit_and, type.scalar),
                "fit its type");
}

void check_select(const InstCheck& check) {
  const Type& condition = check.operand(0);
  const Type& type = check.result();
  check.require(is_scalar_or_vector(type) && operands_are(check, type, 1),
                "choose between scalars or vectors of its result's type");
  check.require(is_scalar_or_vector(condition) && condition.scalar == DType::boolean &&
                    (condition.width() == 1 || condition.width() == type.width()),
                "have one boolean, or one for each element");
}

void check_builtin(const InstCheck& check) {
  const bool may_be_wide = check.inst.immediate<Builtin>(0) == Builtin::global_id;
  check.require(is_scalar(check.result(), DType::u32) ||
                    (may_be_wide && is_scalar(check.result(), DType::u64)),
                "give a u32");
  check.require(check.inst.immediates[1] < 3, "name axis 0, 1 or 2");
}

void check_variable(const InstCheck& check) {
  const Type& pointer = check.result();
  check.require(pointer.kind == TypeKind::pointer && pointer.space != Space::global &&
                    pointer.space != Space::uniform,
                "give a pointer to memory that is no buffer");
  const Types& types = check.module.types;
  check.require(
      types[pointer.element].kind != TypeKind::cooperative && types.size_of(pointer.element) > 0,
      "have a size");
  const std::uint64_t alignment = check.inst.immediates[0];
  check.require(alignment == 0 || std::has_single_bit(alignment), "be aligned to a power of two");
  check.require(check.module.level != Level::tile || pointer.space == Space::thread,
                "not be shared in a tile kernel");
}

void check_part(const InstCheck& check, TypeId part) {
  const Type& result = check.result();
  check.require(result.kind == TypeKind::pointer && result.space == check.operand(0).space &&
                    result.element == part,
                "give a pointer to that part, in the same space");
}

void check_access(const InstCheck& check, const Type& value) {
  const Type& pointee = check.pointee(0);
  const bool neighbours =
      pointee.kind == TypeKind::scalar && value.kind == TypeKind::vector &&
      (value.scalar == pointee.scalar || (value.scalar == DType::u32 && value.count == 4));
  const bool whole =
      value == pointee && (is_scalar_or_vector(value) || value.kind == TypeKind::tile);
  check.require(whole || neighbours, "move a scalar, vector or tile of the pointer's type");
}

void check_store(const InstCheck& check) {
  check_access(check, check.operand(1));
  check.require_no_result();
  const Space space = check.operand(0).space;
  check.require(space != Space::uniform && space != Space::input, "write to writable memory");
  check.require(check.module.level != Level::tile || space == Space::thread,
                "not write to a buffer in a tile kernel");
}

void check_atomic(const InstCheck& check) {
  const Type& type = check.pointee(0);
  check.require(type == check.result() && operands_are(check, type, 1), "use the pointer's type");
  const Space space = check.operand(0).space;
  check.require(space == Space::shared || space == Space::global, "be on shared or global memory");
  bool allowed = is_index(type);
  if (check.inst.op == Op::atomic) {
    const auto combine = check.inst.immediate<Combine>(0);
    const bool real = is_scalar(type, DType::f32) || is_scalar(type, DType::f64);
    allowed = real ? combine == Combine::add || combine == Combine::exchange
                   : allowed && combine != Combine::multiply;
  }
  check.require(allowed, "be an operation that exists for its type");
}

void check_subgroup(const InstCheck& check) {
  const Type& type = check.operand(0);
  const Type& result = check.result();
  // A fragment stage may leave the size to the rasterizer.
  check.require(check.module.subgroup_size != 0 || check.module.stage == Stage::fragment,
                "stand in a module with a subgroup size");
  if (check.inst.op == Op::subgroup_ballot) {
    check.require(is_scalar(type, DType::boolean) && result.kind == TypeKind::vector &&
                      result.scalar == DType::u32 && result.count == 2,
                  "turn a boolean into two u32");
    return;
  }
  check.require(type.kind == TypeKind::scalar && result == type, "keep a scalar type");
  if (check.inst.op == Op::subgroup_shuffle) {
    check.require(is_scalar(check.operand(1), DType::u32), "name its lane by a u32");
  } else {
    const auto combine = check.inst.immediate<Combine>(0);
    check.require(combine != Combine::exchange && suits(combine, type.scalar),
                  "combine in a way that suits its type");
  }
}

}  // namespace

void check_values(const InstCheck& check) {
  const Inst& inst = check.inst;
  switch (const Rule rule = info(inst.op).rule) {
    case Rule::comparison:
    case Rule::convert:
    case Rule::bitcast: return check_retyping(check, rule);
    case Rule::constant: return check_constant(check);
    case Rule::select: return check_select(check);
    case Rule::compose:
      return check.require(check.result().kind == TypeKind::vector &&
                               check.result().count == inst.operands.size() &&
                               operands_are(check, {.scalar = check.result().scalar}),
                           "take a scalar for each element of a vector");
    case Rule::extract:
      return check.require(check.operand(0).kind == TypeKind::vector &&
                               inst.immediates[0] < check.operand(0).count &&
                               is_scalar(check.result(), check.operand(0).scalar),
                           "give an element of a vector");
    case Rule::builtin: return check_builtin(check);
    case Rule::variable: return check_variable(check);
    case Rule::element:
      check.require(check.pointee(0).kind == TypeKind::array && is_index(check.operand(1)),
                    "take an array and a 32- or 64-bit integer");
      return check_part(check, check.pointee(0).element);
    case Rule::member:
      check.require(inst.immediates[0] < check.pointee(0).members.size(), "name a member");
      return check_part(check, check.pointee(0).members[inst.immediate(0)].type);
    case Rule::load: return check_access(check, check.result());
    case Rule::store: return check_store(check);
    case Rule::atomic: return check_atomic(check);
    case Rule::subgroup: return check_subgroup(check);
    case Rule::nothing: return check_statement(check);
    case Rule::image: return check_image(check);
    default: return check_arithmetic(check, rule);
  }
}

}  // namespace wavekiln::ir
