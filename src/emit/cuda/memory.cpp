// Variables, addresses, loads, stores and atomics in CUDA C++.
#include <algorithm>

#include "emit/atomic_names.h"
#include "emit/cuda/dialect.h"
#include "support/math.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

constexpr std::string_view at_offset = R"(template <class T>
__device__ __forceinline__ T* at_offset(const void* base, i64 bytes) {
  return (T*)((const char*)base + bytes);
})";

constexpr std::string_view fields = "xyzw";

/// How a run of neighbours is cut into accesses of up to 16 bytes, and those into words.
struct WideAccess {
  explicit WideAccess(const Type& vector) {
    const std::size_t size = size_of(vector.scalar);
    scalars = std::min<std::size_t>(vector.count, 16 / size);
    const std::size_t word_bytes = std::clamp<std::size_t>(scalars * size, 2, size == 8 ? 8 : 4);
    per_word = word_bytes / size;
    words = scalars / per_word;
    type = words == 1 ? std::string(to_string(unsigned_of_size(word_bytes)))
                      : text("{}{}", size == 8 ? "ulonglong" : "uint", words);
  }

  std::size_t scalars;  ///< In one access.
  std::size_t per_word;
  std::size_t words;
  std::string type;
};

}  // namespace

std::string CudaDialect::address(ValueId pointer) {
  const bool scalar = module.types[module.type(pointer).element].kind == TypeKind::scalar;
  return (scalar ? "&" : "") + code[pointer].front();
}

std::string CudaDialect::variable(const Inst& inst) {
  const Type& pointer = module.type(inst.result());
  if (pointer.space != Space::thread && pointer.space != Space::shared) {
    fail_at(module, inst, ErrorCode::unsupported,
            text("{} has no stage inputs or outputs", language_.name));
  }
  const DType unit = unit_of(module.types, pointer.element);
  const auto bytes = static_cast<std::uint32_t>(module.types.size_of(pointer.element));
  const std::uint32_t alignment = std::max(inst.immediate(0), 16U);
  const bool shared = pointer.space == Space::shared;
  std::string name = code.new_name(shared ? "shared" : "local");
  if (shared && dynamic_shared_) {
    require("extern __shared__ __align__(1024) u8 dynamic_shared[];");
    const std::uint32_t offset = round_up(source_.dynamic_shared_bytes, alignment);
    source_.dynamic_shared_bytes = offset + bytes;
    code.line("{0}* const {1} = ({0}*)(dynamic_shared + {2});", to_string(unit), name, offset);
  } else {
    code.line("{}__align__({}) {} {}[{}];", shared ? "__shared__ " : "", alignment, to_string(unit),
              name, std::max<std::size_t>(bytes / size_of(unit), 1));
  }
  return name;
}

std::string CudaDialect::place(const Inst& inst) {
  const TypeId pointee = module.type(inst.result()).element;
  const bool scalar = module.types[pointee].kind == TypeKind::scalar;
  if (inst.op == Op::variable) return variable(inst) + (scalar ? "[0]" : "");

  const Type& outer = module.types[module.type(inst.operands[0]).element];
  std::string offset;
  if (inst.op == Op::member) {
    offset = text("{}", outer.members[inst.immediate(0)].offset);
  } else {
    const DType type = module.type(inst.operands[1]).scalar;
    const std::string index =
        bitcast(type, size_of(type) == 8 ? DType::i64 : DType::i32, code.operand(inst, 1));
    if (scalar && outer.stride == module.types.size_of(pointee)) {
      return text("{}[{}]", code.operand(inst, 0), index);
    }
    offset = text("{} * {}ll", index, outer.stride);
  }
  require(at_offset);
  return text("at_offset<{}>({}, {}){}", to_string(unit_of(module.types, pointee)),
              code.operand(inst, 0), offset, scalar ? "[0]" : "");
}

Expressions CudaDialect::load(const Inst& inst) {
  const Type& type = module.type(inst.result());
  if (type.kind == TypeKind::scalar) return {code.operand(inst, 0)};
  const std::string start = address(inst.operands[0]);
  Expressions scalars;
  if (!is_wide(module, inst.operands[0], inst.result())) {
    for (std::size_t i = 0; i < type.count; ++i) scalars.push_back(text("({})[{}]", start, i));
    return scalars;
  }
  const WideAccess access(type);
  const std::size_t size = size_of(type.scalar);
  for (std::size_t first = 0; first < type.count; first += access.scalars) {
    const std::string name = code.new_name();
    code.line("const {0} {1} = ((const {0}*){2})[{3}];", access.type, name, start,
              first / access.scalars);
    for (std::size_t i = 0; i < access.scalars; ++i) {
      std::string bits =
          access.words == 1 ? name : text("{}.{}", name, fields[i / access.per_word]);
      if (i % access.per_word != 0) bits = text("({} >> {})", bits, i % access.per_word * size * 8);
      scalars.push_back(bitcast(unsigned_of_size(size), type.scalar, bits));
    }
  }
  return scalars;
}

void CudaDialect::store(const Inst& inst) {
  const ValueId value = inst.operands[1];
  const Type& type = module.type(value);
  if (type.kind == TypeKind::scalar) {
    return code.line("{} = {};", code.operand(inst, 0), code.operand(inst, 1));
  }
  const std::string start = address(inst.operands[0]);
  if (!is_wide(module, inst.operands[0], value)) {
    for (std::size_t i = 0; i < type.count; ++i) {
      code.line("({})[{}] = {};", start, i, code[value][i]);
    }
    return;
  }
  const WideAccess access(type);
  for (std::size_t first = 0; first < type.count; first += access.scalars) {
    Expressions words;
    for (std::size_t i = 0; i < access.words; ++i) {
      words.push_back(pack(value, first + i * access.per_word, access.per_word));
    }
    code.line("(({}*){})[{}] = {};", access.type, start, first / access.scalars,
              access.words == 1 ? words[0] : text("make_{}({})", access.type, join(words, ", ")));
  }
}

void CudaDialect::fence(Scope scope) {
  code.line("__threadfence{}();", scope == Scope::device ? "" : "_block");
}

/// CUDA's atomics are relaxed; a fence on either side gives the other orders.
std::string CudaDialect::atomic(const Inst& inst) {
  const std::string_view function = inst.op == Op::compare_exchange
                                        ? "atomicCAS"
                                        : atomic_function(inst.immediate<Combine>(0), "atomicExch");
  const auto scope = inst.immediate<Scope>(inst.immediates.size() - 2);
  const auto order = inst.immediate<Order>(inst.immediates.size() - 1);
  const DType type = module.type(inst.result()).scalar;
  const bool type_matters = function == "atomicMin" || function == "atomicMax" ||
                            (function == "atomicAdd" && is_float(type));
  const DType as = type_matters ? type : unsigned_of_size(size_of(type));

  // Threads that poll a word with loads do not queue up in front of the one that will write it.
  const Inst* const operand = sources_.get(inst.operands[1]);
  if (function == "atomicOr" && order == Order::relaxed && operand != nullptr &&
      operand->op == Op::constant && operand->immediates[0] == 0) {
    return define(type, text("*(volatile {}*){}", to_string(type), address(inst.operands[0])));
  }
  std::string arguments = address(inst.operands[0]);
  if (as != type) arguments = text("({}*){}", to_string(as), arguments);
  for (std::size_t i = 1; i < inst.operands.size(); ++i) {
    arguments += ", " + bitcast(type, as, code.operand(inst, i));
  }
  if (order == Order::release || order == Order::acquire_release) fence(scope);
  std::string old =
      define(type, bitcast(as, type,
                           text("{}{}({})", function,
                                scope == Scope::device ? "" : language_.group_atomic, arguments)));
  if (order == Order::acquire || order == Order::acquire_release) fence(scope);
  return old;
}

}  // namespace wavekiln::emit
