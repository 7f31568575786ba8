// The checks follow the comments in lower_for_shading.h.
#include "passes/run_lowered.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>

#include "ir/rewrite.h"
#include "passes/constants.h"
#include "passes/memory_effects.h"
#include "passes/shading/memory_uses.h"
#include "random/kernels/run.h"

namespace wavekiln::test {
namespace {

using namespace ir;
using passes::ShadingOptions;

bool has_type(DType type, const ShadingOptions& options) {
  if (type == DType::f64 || type == DType::u64) return options.f64;
  if (type == DType::f16 || type == DType::u16) return options.converts_f16;
  return type == DType::boolean || size_of(type) == 4;
}

/// Whether an instruction on a u64, u16 or f16 is one of those that only pass bits on.
bool only_passes_bits(const Module& module, const Inst& inst, const passes::Constants& constants) {
  const DType to = module.type(inst.result()).scalar;
  if (inst.op == Op::constant || inst.op == Op::bit_or) return to == DType::u64;
  if (inst.op == Op::shift_left || inst.op == Op::shift_right) {
    return to == DType::u64 && constants.get(inst.operands[1]) == 32U;
  }
  if (inst.op != Op::convert) return inst.op == Op::bitcast;
  const DType from = module.type(inst.operands[0]).scalar;
  const DType word = is_float(from) ? DType::f32 : DType::u32;
  return is_float(from) == is_float(to) && (from == word || to == word);
}

bool has_instruction(const Module& module, const Inst& inst, const ShadingOptions& options) {
  if (inst.results.empty()) return true;
  const Type& type = module.type(inst.result());
  if (is_elementwise(inst.op) && type.kind != TypeKind::scalar) return false;
  switch (inst.op) {
    case Op::member:
    case Op::exp:
    case Op::log:
    case Op::sin:
    case Op::cos:
    case Op::tanh:
    case Op::pow: return false;
    case Op::fma: return options.fma;
    case Op::bit_count:
    case Op::leading_zeros:
    case Op::bit_reverse: return options.bit_operations && type.scalar == DType::u32;
    case Op::remainder:
    case Op::load:
    case Op::atomic:
    case Op::compare_exchange: return type.scalar == DType::u32;
    case Op::element: return type.element == u32_type;
    case Op::constant:
      return options.precise || type.scalar != DType::f32 || inst.immediates[0] == 0 ||
             std::isnormal(std::bit_cast<float>(inst.immediate(0)));
    default: return true;
  }
}

bool has_defined_operands(const Module& module, const Inst& inst,
                          const passes::Constants& constants) {
  if (!is_elementwise(inst.op)) return true;
  if (constants.get(inst.result())) return false;
  const DType type = module.type(inst.result()).scalar;
  const std::optional<Bits> right = constants.get(inst.operands.back());
  if (!right || is_float(type) || type == DType::u64) return true;
  if (inst.op == Op::shift_left || inst.op == Op::shift_right) return *right < 32;
  return (inst.op != Op::divide && inst.op != Op::remainder) || *right != 0;
}

void expect_legal(const Module& module, const ShadingOptions& options) {
  const passes::Constants constants = passes::find_constants(module);
  for_each_inst(module.body, [&](const Inst& inst) {
    bool legal =
        has_instruction(module, inst, options) && has_defined_operands(module, inst, constants);
    for (const Values* values : {&inst.operands, &inst.results}) {
      for (const ValueId value : *values) {
        const DType type = module.type(value).scalar;
        const bool opaque = type == DType::u64 || size_of(type) == 2;
        legal = legal && has_type(type, options) &&
                (!opaque || (!inst.results.empty() && only_passes_bits(module, inst, constants)));
      }
    }
    EXPECT_TRUE(legal) << info(inst.op).name << " is left in " << module.name;
  });
}

/// The interpreter watches whole words. It would take the load of a byte for a race with an atomic
/// on the next one, and the first atomic on a shared word for the use of an unwritten value.
void calm_the_checker(Module& module) {
  const auto uses = passes::find_memory_uses(module);
  const passes::MemoryEffects memory(module);
  replace_instructions(module, [&](Builder& b, const Inst& inst) -> Replacement {
    if (inst.op == Op::variable && uses.get(inst.result()).atomic) {
      b.append(inst);
      const ValueId count = b.u32(b.types()[b.type(inst.result()).element].count);
      b.for_loop(b.builtin(Builtin::local_index), count, b.u32(module.group_threads()), {},
                 [&](ValueId index, const Values&) {
                   b.store(b.element(inst.result(), index), b.u32(0));
                   return Values{};
                 });
      b.barrier();
      return Values{};
    }
    if (inst.op != Op::load || b.type_id(inst.result()) != u32_type ||
        !uses.get(memory.root(inst.operands[0])).atomic) {
      return std::nullopt;
    }
    return Values{b.emit(Op::atomic, u32_type, {inst.operands[0], b.u32(0)},
                         immediates(Combine::bit_or, Scope::device, Order::relaxed))};
  });
}

}  // namespace

Buffers run_lowered(Module module, const ShadingOptions& options, const Size3& groups,
                    Buffers buffers) {
  const std::vector<passes::ParamSource> sources = passes::lower_for_shading(module, options);
  expect_legal(module, options);
  calm_the_checker(module);
  const std::size_t count = buffers.size();
  for (const passes::ParamSource& source : std::span(sources).subspan(count)) {
    const std::vector<std::uint32_t>& words = buffers[source.param];
    const std::uint32_t word = source.word(Bits{words.back()} << 32 | words.front());
    buffers.push_back({word});
  }
  buffers = run(simulator(), module, groups, std::move(buffers));
  buffers.resize(count);
  return buffers;
}

}  // namespace wavekiln::test
