// Memory in compute shaders. A wide access stays one: a buffer is declared once for each width, on
// the same binding point, and a shared array, which can have only one type, as its widest load.
#include <bit>
#include <cctype>

#include "emit/atomic_names.h"
#include "emit/glsl/compute_dialect.h"
#include "ir/search.h"
#include "support/error.h"
#include "support/math.h"

namespace wavekiln::emit {
namespace {

using namespace ir;

constexpr std::string_view components = "xyzw";
constexpr unsigned buffers = 1U << static_cast<unsigned>(Space::global);
constexpr unsigned all_memory = buffers | 1U << static_cast<unsigned>(Space::shared);

std::string words_type(std::uint32_t width) { return width == 1 ? "uint" : text("uvec{}", width); }

std::string packed(std::span<const std::string> words) {
  return words.size() == 1 ? words[0] : text("uvec{}({})", words.size(), join(words, ", "));
}

Order order_of(const Inst& atomic) { return static_cast<Order>(atomic.immediates.back()); }

bool orders_buffers(const Inst& inst) {
  if (inst.op == Op::barrier) return (inst.immediate(3) & buffers) != 0;
  return info(inst.op).rule == Rule::atomic && order_of(inst) != Order::relaxed;
}

}  // namespace

std::uint32_t GlslComputeDialect::Array::width_for(std::uint32_t count) const {
  const std::uint32_t within = widths & (2 * count - 1);
  return std::bit_floor(within != 0 ? within : widths);
}

std::string GlslComputeDialect::Array::name_for(std::uint32_t width) const {
  return width == 1 ? name : text("x{}_{}", width, name);
}

std::string GlslComputeDialect::Array::element(std::uint32_t width, const std::string& index,
                                               std::uint32_t after) const {
  const std::string first = width == 1 ? index : text("{} / {}u", index, width);
  return text("{}[{}{}]", name_for(width), first, after == 0 ? "" : text(" + {}u", after / width));
}

/// Each declaration counts against the limit on blocks, so wide ones get only what is spare.
void GlslComputeDialect::plan_buffers() {
  orders_buffers_ = any_inst(module.body, orders_buffers);
  for (std::size_t i = 0; i < module.params.size(); ++i) {
    const passes::MemoryUse use = uses_.get(module.params[i].value);
    if (use.read() || use.written()) source_.buffers.push_back(i);
  }
  if (source_.buffers.size() > target_.max_storage_blocks) {
    fail(ErrorCode::unsupported, "{}: the kernel uses {} buffers, and this device allows {}",
         module.name, source_.buffers.size(), target_.max_storage_blocks);
  }
  std::size_t spare = target_.max_storage_blocks - source_.buffers.size();
  for (std::size_t binding = 0; binding < source_.buffers.size(); ++binding) {
    const std::size_t index = source_.buffers[binding];
    const ValueId buffer = module.params[index].value;
    const std::uint32_t wanted = uses_[buffer].widths() | (uses_[buffer].atomic ? 1 : 0);
    const auto more = static_cast<std::size_t>(std::popcount(wanted) - 1);
    const bool fits = more <= spare;
    if (fits) spare -= more;
    arrays_[buffer] = {name_of(index), fits ? wanted : 1U << std::countr_zero(wanted)};
    declare_buffer(buffer, binding);
  }
}

/// By the specification blocks may overlap unless they are `restrict`, but some versions of Mesa
/// allow for that only between `coherent` ones.
std::string GlslComputeDialect::qualifiers(ValueId buffer) const {
  if (aliased_) return "coherent ";
  const passes::MemoryUse use = uses_.get(buffer);
  if (!use.written()) return "readonly restrict ";
  if (!std::has_single_bit(arrays_.get(buffer).widths)) {
    return use.read() || orders_buffers_ ? "coherent " : "";
  }
  return orders_buffers_ ? "coherent restrict " : "restrict ";
}

void GlslComputeDialect::declare_buffer(ValueId buffer, std::size_t binding) {
  Array& array = arrays_[buffer];
  const std::string memory = qualifiers(buffer);
  array.written = !memory.starts_with("readonly");
  array.changes_unseen = memory.starts_with("coherent");
  for (const std::uint32_t width : {1, 2, 4}) {
    if ((array.widths & width) == 0) continue;
    globals_ += text("layout(std430, binding = {0}) {1}buffer Buffer{0}x{2} {{ {3} {4}[]; }};\n",
                     binding, memory, width, words_type(width), array.name_for(width));
  }
}

/// The place of an element is its index; `arrays_` has the rest.
std::string GlslComputeDialect::place(const Inst& inst) {
  Array& array = arrays_[inst.result()];
  if (inst.op == Op::element) {
    array = arrays_[inst.operands[0]];
    return code.operand(inst, 1);
  }
  const Type& pointer = module.type(inst.result());
  const std::uint32_t words = std::max(module.types[pointer.element].count, 1U);
  if (pointer.space == Space::thread) {
    array.name = code.new_name("own");
    code.line("uint {}[{}];", array.name, words);
  } else {
    const passes::MemoryUse use = uses_.get(inst.result());
    const std::uint32_t width =
        use.atomic || !target_.wide_shared ? 1 : std::bit_floor(use.load_widths | 1);
    array = {code.new_name("shared"), width, /*written=*/true, /*changes_unseen=*/true};
    globals_ += text("shared {} {}[{}];\n", words_type(width), array.name_for(width),
                     ceil_div(words, width));
  }
  return array.name;
}

/// Mesa 22 moves a load down to its only use, even past `barrier` or a store to the same memory
/// under another name. It stops at a `precise` variable, and at a fence. NVIDIA's compiler moves
/// a load whose index it knows past stores whose index it does not, so it is kept from knowing.
Expressions GlslComputeDialect::load(const Inst& inst) {
  const Array& array = arrays_[inst.operands[0]];
  const bool shared = module.type(inst.operands[0]).space == Space::shared;
  const std::uint32_t count = module.type(inst.result()).width();
  const std::uint32_t width = array.width_for(count);
  std::string index = code.operand(inst, 0);
  // Not for the vectors of a product's inner loop, whose offsets should fold into the instruction.
  if (array.written && (!shared || count == 1 || std::isdigit(index[0]) != 0)) {
    index = text("({} + {})", index, hidden_zero());
  }
  Expressions words;
  for (std::uint32_t first = 0; first < count; first += width) {
    const std::string name = code.new_name();
    code.line("{}{} {} = {};", array.changes_unseen && version().precise ? "precise " : "",
              words_type(width), name, array.element(width, index, first));
    for (std::uint32_t i = 0; i < std::min(width, count); ++i) {
      words.push_back(width == 1       ? name
                      : width <= count ? text("{}.{}", name, components[i])
                                       : text("{}[{} % {}u + {}u]", name, index, width, i));
    }
  }
  if (array.changes_unseen && !version().precise && !shared) fence(Scope::workgroup, buffers);
  return words;
}

void GlslComputeDialect::store(const Inst& inst) {
  const Array& array = arrays_[inst.operands[0]];
  const std::string& index = code.operand(inst, 0);
  const std::span<const std::string> words = code[inst.operands[1]];
  const auto count = static_cast<std::uint32_t>(words.size());
  const std::uint32_t width = array.width_for(count);
  if (width <= count) {
    for (std::uint32_t first = 0; first < count; first += width) {
      code.line("{} = {};", array.element(width, index, first),
                packed(words.subspan(first, width)));
    }
    return;
  }
  // Given a component by a variable index, a compiler may load and store the whole vector, and so
  // undo another thread's store.
  for (std::uint32_t first = 0; first < width; first += count) {
    code.line("if ({} % {}u == {}u) {{ {}.{} = {}; }}", index, width, first,
              array.element(width, index), components.substr(first, count), packed(words));
  }
}

/// GLSL's atomics are relaxed.
std::string GlslComputeDialect::atomic(const Inst& inst) {
  const std::string_view function = inst.op == Op::compare_exchange
                                        ? "atomicCompSwap"
                                        : atomic_function(inst.immediate<Combine>(0));
  const Order order = order_of(inst);
  const auto scope = inst.immediate<Scope>(inst.immediates.size() - 2);
  Expressions arguments{arrays_[inst.operands[0]].element(1, code.operand(inst, 0))};
  for (std::size_t i = 1; i < inst.operands.size(); ++i) arguments.push_back(code.operand(inst, i));
  if (order == Order::release || order == Order::acquire_release) fence(scope, all_memory);
  std::string old = define(DType::u32, text("{}({})", function, join(arguments, ", ")));
  if (order == Order::acquire || order == Order::acquire_release) fence(scope, all_memory);
  return old;
}

void GlslComputeDialect::fence(Scope scope, unsigned spaces) {
  if ((spaces & buffers) != 0) {
    code.line("{}();", scope == Scope::device ? "memoryBarrier" : "groupMemoryBarrier");
  } else if (spaces != 0) {
    code.line("memoryBarrierShared();");
  }
}

}  // namespace wavekiln::emit
