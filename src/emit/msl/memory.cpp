// Variables, addresses, loads, stores and atomics in MSL, where every pointer names its address
// space.
#include <algorithm>

#include "emit/msl/dialect.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

std::string vector_of(DType scalar, std::size_t count) {
  return text("vec<{}, {}>", to_string(scalar), count);
}

/// How a run of neighbours is cut into accesses of up to 16 bytes. A vector has at most four
/// elements, so more scalars than that travel in words.
struct WideAccess {
  explicit WideAccess(const Type& vector)
      : scalars(std::min<std::size_t>(vector.count, 16 / size_of(vector.scalar))),
        per_element(scalars > 4 ? 4 / size_of(vector.scalar) : 1),
        type(vector_of(scalars > 4 ? DType::u32 : vector.scalar, scalars / per_element)),
        word(vector_of(vector.scalar, per_element)) {}

  std::size_t scalars;  ///< In one access.
  std::size_t per_element;
  std::string type;
  std::string word;  ///< The type of the scalars in one element.
};

std::string_view atomic_function(Combine combine) {
  switch (combine) {
    case Combine::add: return "fetch_add";
    case Combine::min: return "fetch_min";
    case Combine::max: return "fetch_max";
    case Combine::bit_and: return "fetch_and";
    case Combine::bit_or: return "fetch_or";
    case Combine::bit_xor: return "fetch_xor";
    case Combine::exchange: return "exchange";
    default: return {};
  }
}

std::string_view atomic_type(DType type) {
  if (type == DType::f32) return "atomic_float";
  return type == DType::i32 ? "atomic_int" : "atomic_uint";
}

}  // namespace

std::string MslDialect::pointer_to(std::string_view type, Space space) const {
  if (space == Space::thread) return text("thread {}*", type);
  if (space == Space::shared) return text("threadgroup {}*", type);
  return text("{}device {}*", coherent_ ? "coherent(device) " : "", type);
}

std::string MslDialect::address(ValueId pointer, std::string_view type) {
  const Type& pointing = module.type(pointer);
  const bool scalar = module.types[pointing.element].kind == TypeKind::scalar;
  std::string own = (scalar ? "&" : "") + code[pointer].front();
  if (type == to_string(unit_of(module.types, pointing.element))) return own;
  return text("({}){}", pointer_to(type, pointing.space), own);
}

std::string MslDialect::variable(const Inst& inst) {
  const Type& pointer = module.type(inst.result());
  const DType unit = unit_of(module.types, pointer.element);
  const bool shared = pointer.space == Space::shared;
  std::string name = code.new_name(shared ? "shared" : "local");
  code.line("alignas({}) {}{} {}[{}];", std::max(inst.immediate(0), 16U),
            shared ? "threadgroup " : "", to_string(unit), name,
            std::max<std::uint64_t>(module.types.size_of(pointer.element) / size_of(unit), 1));
  return name;
}

std::string MslDialect::place(const Inst& inst) {
  const Type& pointer = module.type(inst.result());
  const bool scalar = module.types[pointer.element].kind == TypeKind::scalar;
  if (inst.op == Op::variable) return variable(inst) + (scalar ? "[0]" : "");

  const Type& outer = module.types[module.type(inst.operands[0]).element];
  std::string offset;
  if (inst.op == Op::member) {
    offset = text("{}", outer.members[inst.immediate(0)].offset);
  } else {
    const DType type = module.type(inst.operands[1]).scalar;
    std::string index = code.operand(inst, 1);
    if (!is_signed_integer(type)) index = cast(type == DType::u64 ? DType::i64 : DType::i32, index);
    if (scalar && outer.stride == module.types.size_of(pointer.element)) {
      return text("{}[{}]", code.operand(inst, 0), index);
    }
    // A GPU has no 64-bit arithmetic of its own, and only a buffer can be large enough to need it.
    const bool small = pointer.space == Space::thread || pointer.space == Space::shared;
    offset = text("{} * {}{}", index, outer.stride, small ? "" : "l");
  }
  return text("(({})({} + {})){}",
              pointer_to(to_string(unit_of(module.types, pointer.element)), pointer.space),
              address(inst.operands[0], "u8"), offset, scalar ? "[0]" : "");
}

Expressions MslDialect::load(const Inst& inst) {
  const ValueId pointer = inst.operands[0];
  const Type& type = module.type(inst.result());
  if (type.kind == TypeKind::scalar) return {code.operand(inst, 0)};
  Expressions scalars;
  if (!is_wide(module, pointer, inst.result())) {
    for (std::size_t i = 0; i < type.count; ++i) {
      scalars.push_back(text("({})[{}]", address(pointer, to_string(type.scalar)), i));
    }
    return scalars;
  }
  const WideAccess access(type);
  for (std::size_t piece = 0; piece < type.count / access.scalars; ++piece) {
    const std::string name = code.new_name();
    code.line("const {} {} = ({})[{}];", access.type, name, address(pointer, access.type), piece);
    for (std::size_t i = 0; i < access.scalars; ++i) {
      const std::string element = text("{}[{}]", name, i / access.per_element);
      scalars.push_back(access.per_element == 1 ? element
                                                : text("as_type<{}>({})[{}]", access.word, element,
                                                       i % access.per_element));
    }
  }
  return scalars;
}

void MslDialect::store(const Inst& inst) {
  const ValueId pointer = inst.operands[0];
  const Type& type = module.type(inst.operands[1]);
  const std::span scalars = code[inst.operands[1]];
  if (type.kind == TypeKind::scalar) {
    return code.line("{} = {};", code.operand(inst, 0), scalars[0]);
  }
  if (!is_wide(module, pointer, inst.operands[1])) {
    for (std::size_t i = 0; i < type.count; ++i) {
      code.line("({})[{}] = {};", address(pointer, to_string(type.scalar)), i, scalars[i]);
    }
    return;
  }
  const WideAccess access(type);
  for (std::size_t piece = 0; piece < type.count / access.scalars; ++piece) {
    Expressions elements;
    for (std::size_t i = 0; i < access.scalars; i += access.per_element) {
      const std::string part =
          join(scalars.subspan(piece * access.scalars + i, access.per_element), ", ");
      elements.push_back(access.per_element == 1 ? part
                                                 : text("as_type<u32>({}({}))", access.word, part));
    }
    code.line("({})[{}] = {}({});", address(pointer, access.type), piece, access.type,
              join(elements, ", "));
  }
}

/// MSL has only the weak form, which may fail though it found what it expected.
std::string MslDialect::compare_exchange(const Inst& inst, const std::string& object) {
  const std::string& expected = code.operand(inst, 1);
  std::string found = code.new_name();
  code.line("{} = {};", declaration(module.type(inst.result()).scalar, found, false), expected);
  code.line(
      "while (!atomic_compare_exchange_weak_explicit({0}, &{1}, {2}, {3}, {3}) && {1} == {4}) {{",
      object, found, code.operand(inst, 2), "memory_order_relaxed", expected);
  code.line("}}");
  return found;
}

/// MSL's atomics are relaxed; a fence on either side gives the other orders.
std::string MslDialect::atomic(const Inst& inst) {
  constexpr std::string_view all_spaces = "mem_flags::mem_device | mem_flags::mem_threadgroup";
  const auto scope = inst.immediate<Scope>(inst.immediates.size() - 2);
  const auto order = inst.immediate<Order>(inst.immediates.size() - 1);
  const DType type = module.type(inst.result()).scalar;
  const std::string object = address(inst.operands[0], atomic_type(type));

  if (order == Order::release || order == Order::acquire_release) fence(all_spaces, scope);
  std::string old;
  if (inst.op == Op::compare_exchange) {
    old = compare_exchange(inst, object);
  } else {
    const std::string_view function = atomic_function(inst.immediate<Combine>(0));
    if (function.empty()) fail_at(module, inst, ErrorCode::unsupported, "Metal has no such atomic");
    old = define(type, text("atomic_{}_explicit({}, {}, memory_order_relaxed)", function, object,
                            code.operand(inst, 1)));
  }
  if (order == Order::acquire || order == Order::acquire_release) fence(all_spaces, scope);
  return old;
}

}  // namespace wavekiln::emit
