// Expressions and names that need nothing but the language.
#include "emit/cpp_syntax.h"

namespace wavekiln::emit {

using namespace ir;

std::string cast(DType type, const std::string& value) {
  return text("({}){}", to_string(type), value);
}

std::string bracketed_if_negative(const std::string& digits) {
  return digits.starts_with('-') ? text("({})", digits) : digits;
}

std::string integer_literal(DType type, Bits bits, std::string_view suffix) {
  if (type == DType::u32) return text("{}u", bits);
  if (type == DType::u64) return text("{}{}", bits, suffix);
  // The lowest value has no literal of its own type: its digits alone are out of range.
  const std::int64_t value = to_int64(type, bits);
  if (value == INT64_MIN) return cast(type, text("0x8000000000000000{}", suffix));
  const std::string digits = bracketed_if_negative(text("{}", value));
  return type == DType::i32 && value != INT32_MIN ? digits : cast(type, digits);
}

std::string infix(Op op, const std::string& a, const std::string& b) {
  return text("{} {} {}", a, operator_of(op), b);
}

std::string integer_arithmetic(Op op, DType type, const Expressions& operands) {
  const DType wrapping = size_of(type) == 8 ? DType::u64 : DType::u32;
  const auto wrapped = [&](std::size_t i) {
    return type == wrapping ? operands[i] : cast(wrapping, operands[i]);
  };
  const std::string& a = operands[0];
  switch (op) {
    case Op::add:
    case Op::subtract:
    case Op::multiply:
    case Op::shift_left: return infix(op, wrapped(0), wrapped(1));
    case Op::negate: return "0 - " + wrapped(0);
    case Op::abs:
      return is_signed_integer(type) ? text("{0} < 0 ? 0 - {1} : {1}", a, wrapped(0)) : a;
    case Op::bit_not: return (type == DType::boolean ? "!" : "~") + a;
    case Op::min: return text("{0} < {1} ? {0} : {1}", a, operands[1]);
    case Op::max: return text("{0} < {1} ? {1} : {0}", a, operands[1]);
    default: return infix(op, a, operands[1]);
  }
}

std::string prefixed(const std::string& prefix, std::string_view name) {
  const std::string part = identifier_part(name);
  return part.empty() ? prefix : text("{}_{}", prefix, part);
}

DType unit_of(const Types& types, TypeId pointee) {
  const Type& type = types[pointee];
  if (type.kind == TypeKind::scalar || type.kind == TypeKind::vector) return type.scalar;
  if (type.kind != TypeKind::array) return DType::u8;
  const Type& element = types[type.element];
  const bool packed = element.kind == TypeKind::scalar && type.stride == size_of(element.scalar);
  return packed ? element.scalar : DType::u8;
}

bool is_wide(const Module& module, ValueId pointer, ValueId value) {
  const Type& type = module.type(pointer);
  return type.element != module.type_id(value) && type.space != Space::thread;
}

}  // namespace wavekiln::emit
