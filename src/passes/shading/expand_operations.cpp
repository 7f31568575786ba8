// The bit operations work on all groups of 2, 4, 8 and 16 bits at once.
#include "passes/shading/expand_operations.h"

#include "ir/rewrite.h"
#include "passes/math/term.h"

namespace wavekiln::passes {
namespace {

using namespace ir;
using math::Term;

/// The lower half of every group of twice `size` bits.
std::uint32_t lower_halves(int size) { return UINT32_MAX / ((std::uint32_t{1} << size) + 1); }

Term bit_count(Term x) {
  const Term pairs = x - ((x >> 1) & lower_halves(1));
  const Term fours = (pairs & lower_halves(2)) + ((pairs >> 2) & lower_halves(2));
  return (((fours + (fours >> 4)) & lower_halves(4)) * 0x01010101) >> 24;
}

Term leading_zeros(Term x) {
  for (int size = 1; size < 32; size *= 2) x = x | (x >> size);
  return bit_count(x.apply(Op::bit_not));
}

Term bit_reverse(Term x) {
  for (int size = 1; size < 32; size *= 2) {
    x = ((x >> size) & lower_halves(size)) | ((x & lower_halves(size)) << size);
  }
  return x;
}

}  // namespace

void scalarize(Module& module) {
  replace_instructions(module, [](Builder& builder, const Inst& inst) -> Replacement {
    if (!is_elementwise(inst.op)) return std::nullopt;
    const Type& type = builder.type(inst.result());
    if (type.kind != TypeKind::vector) return std::nullopt;
    Values results;
    for (std::uint32_t i = 0; i < type.count; ++i) {
      Values operands = inst.operands;
      for (ValueId& operand : operands) operand = builder.extract(operand, i);
      results.push_back(builder.emit(inst.op, scalar_type(type.scalar), std::move(operands)));
    }
    return Values{builder.compose(std::move(results))};
  });
}

void expand_bit_operations(Module& module) {
  replace_instructions(module, [](Builder& builder, const Inst& inst) -> Replacement {
    switch (inst.op) {
      case Op::bit_count: return Values{bit_count({builder, inst.operands[0]}).id()};
      case Op::leading_zeros: return Values{leading_zeros({builder, inst.operands[0]}).id()};
      case Op::bit_reverse: return Values{bit_reverse({builder, inst.operands[0]}).id()};
      default: return std::nullopt;
    }
  });
}

void expand_fma(Module& module) {
  replace_instructions(module, [](Builder& builder, const Inst& inst) -> Replacement {
    if (inst.op != Op::fma) return std::nullopt;
    const ValueId product = builder.multiply(inst.operands[0], inst.operands[1]);
    return Values{builder.add(product, inst.operands[2])};
  });
}

}  // namespace wavekiln::passes
