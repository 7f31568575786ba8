// The list of passes.
#include "simd/lower.h"

#include "ir/rewrite.h"
#include "passes/constants.h"
#include "passes/expand_math.h"
#include "passes/guard_arithmetic.h"
#include "passes/lower_half.h"
#include "passes/promote_variables.h"
#include "passes/simplify.h"
#include "passes/widen_factors.h"
#include "simd/lower_threads.h"
#include "simd/tiles/lower_tiles.h"

namespace wavekiln::simd {
namespace {

/// The product of two f32 is exact in f64, so only a rare second rounding tells this from a true
/// fma, for which each lane would have to call the C library.
void widen_fma(ir::Module& module) {
  ir::replace_instructions(module, [](ir::Builder& builder, ir::Inst& inst) -> ir::Replacement {
    if (inst.op != ir::Op::fma || builder.type(inst.result()).scalar != DType::f32) {
      return std::nullopt;
    }
    for (ir::ValueId& operand : inst.operands) operand = builder.convert(operand, DType::f64);
    const ir::ValueId product = builder.multiply(inst.operands[0], inst.operands[1]);
    return ir::Values{builder.convert(builder.add(product, inst.operands[2]), DType::f32)};
  });
}

/// No processor divides vectors of integers. In f64 the quotient of two 32-bit numbers never rounds
/// up to the next integer. LLVM has a faster way for a constant divisor.
void divide_as_floats(ir::Module& module) {
  const passes::Constants constants = passes::find_constants(module);
  ir::replace_instructions(module, [&](ir::Builder& builder, ir::Inst& inst) -> ir::Replacement {
    if (inst.op != ir::Op::divide && inst.op != ir::Op::remainder) return std::nullopt;
    const ir::Type& type = builder.type(inst.result());
    const ir::ValueId x = inst.operands[0];
    const ir::ValueId y = inst.operands[1];
    if (type.width() == 1 || !is_integer(type.scalar) || size_of(type.scalar) != 4 ||
        constants.get(y)) {
      return std::nullopt;
    }
    const ir::Values floats{builder.convert(x, DType::f64), builder.convert(y, DType::f64)};
    const ir::ValueId quotient = builder.convert(builder.op(ir::Op::divide, floats), type.scalar);
    if (inst.op == ir::Op::divide) return ir::Values{quotient};
    return ir::Values{builder.subtract(x, builder.multiply(quotient, y))};
  });
}

}  // namespace

void lower(ir::Module& module, const Options& options) {
  if (module.level == ir::Level::tile) {
    passes::widen_float8_factors(module, DType::f32);
    lower_tiles(module, options.target, options.buffers_overlap);
    passes::promote_variables(module);
  } else {
    lower_threads(module, options.target);
  }
  passes::simplify(module);
  passes::widen_half_arithmetic(module);
  passes::lower_half_to_bits(module, DType::bf16);
  if (!options.target.converts_f16) passes::lower_half_to_bits(module, DType::f16);
  passes::guard_arithmetic(module);
  divide_as_floats(module);
  passes::expand_math(module, [](ir::Op, DType) { return true; });
  passes::expand_fast_math(module);
  if (!options.target.has_fma) widen_fma(module);
  passes::simplify(module);
}

}  // namespace wavekiln::simd
