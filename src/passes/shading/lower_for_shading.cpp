// The list of passes. Arithmetic is guarded and expanded in the kernel's own types; memory, narrow
// types and wide integers follow, each leaving only what the later ones take.
#include "passes/shading/lower_for_shading.h"

#include <array>

#include "ir/rewrite.h"
#include "ir/verify.h"
#include "passes/expand_math.h"
#include "passes/fuse_multiply_add.h"
#include "passes/guard_arithmetic.h"
#include "passes/lower_bit_operations.h"
#include "passes/lower_builtins.h"
#include "passes/lower_half.h"
#include "passes/promote_variables.h"
#include "passes/reduce_strength.h"
#include "passes/shading/expand_operations.h"
#include "passes/shading/guard_floats.h"
#include "passes/shading/lower_memory_to_words.h"
#include "passes/shading/lower_narrow_types.h"
#include "passes/shading/lower_wide_integers.h"
#include "passes/simplify.h"
#include "passes/simplify_algebra.h"
#include "passes/tighten_arithmetic.h"
#include "passes/words.h"
#include "support/error.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

void refuse_f64(const Module& module) {
  for_each_inst(module.body, [&](const Inst& inst) {
    if (inst.op == Op::constant) return;  // Its user has the line.
    for (const Values* values : {&inst.operands, &inst.results}) {
      for (const ValueId value : *values) {
        if (module.type(value).scalar != DType::f64) continue;
        fail_at(module, inst, ErrorCode::unsupported,
                text("{} uses f64, which this device does not have", info(inst.op).name));
      }
    }
  });
}

/// Replaces each scalar parameter that is not of 32 bits by one or two u32.
std::vector<ParamSource> lower_params_to_words(Module& module) {
  std::vector<ParamSource> sources(module.params.size());
  Region start;
  Builder builder(module, start);
  for (std::size_t i = 0, count = sources.size(); i < count; ++i) {
    sources[i].param = i;
    const ValueId whole = module.params[i].value;
    const Type& type = module.type(whole);
    if (type.kind != TypeKind::scalar || size_of(type.scalar) == 4) continue;
    std::array words{module.new_value(u32_type), no_value};
    module.params[i].value = words[0];
    if (size_of(type.scalar) == 8) {
      words[1] = module.add_param(u32_type, module.params[i].name + " high");
      sources.push_back({i, ParamSource::Part::high});
    }
    const ValueId value = from_words(builder, type.scalar, words);
    builder.append({Op::convert, no_label, no_line, {value}, {whole}});
  }
  module.body.body.insert(module.body.body.begin(), start.body.begin(), start.body.end());
  return sources;
}

void lower_arithmetic(Module& module, const ShadingOptions& options) {
  narrow_global_id(module);
  widen_half_arithmetic(module);
  if (options.converts_f16) pin_f16_rounding(module);
  scalarize(module);
  simplify(module);
  lower_bit_operations(module);
  guard_arithmetic(module);
  fuse_multiply_add(module);
  // These languages promise as little of their functions as GLSL.std.450 does.
  expand_math(module, [](Op, DType) { return true; });
  tighten_arithmetic(module);
  simplify(module);
  guard_nans(module);
}

/// The algebra joins conversions, but those u16 and u64 that remain may meet only u32.
Replacement convert_by_way_of_word(Builder& builder, Inst& inst) {
  if (inst.op != Op::convert) return std::nullopt;
  for (const ValueId value : {inst.operands[0], inst.result()}) {
    const DType type = builder.type(value).scalar;
    if (type != DType::u16 && type != DType::u64) continue;
    const ValueId word = builder.convert(inst.operands[0], DType::u32);
    return Values{builder.convert(word, builder.type(inst.result()).scalar)};
  }
  return std::nullopt;
}

void tidy(Module& module) {
  simplify(module);
  simplify_algebra(module);
  reduce_strength(module);
  replace_instructions(module, convert_by_way_of_word);
  simplify(module);
}

}  // namespace

std::vector<ParamSource> lower_for_shading(Module& module, const ShadingOptions& options) {
  ensure(module.level == Level::thread, "shaders are made from the thread level");
  promote_variables(module);
  simplify(module);
  if (!options.f64) refuse_f64(module);
  lower_arithmetic(module, options);

  std::vector<ParamSource> sources = lower_params_to_words(module);
  lower_memory_to_words(module, options);
  simplify(module);
  lower_narrow_types(module, options.converts_f16);
  lower_wide_integers(module);
  if (!options.bit_operations) expand_bit_operations(module);
  tidy(module);

  ValueId zero = no_value;
  const HiddenZero hidden_zero = [&] {
    if (zero == no_value) {
      zero = module.add_param(u32_type, "zero");
      sources.push_back({.part = ParamSource::Part::zero});
    }
    return zero;
  };
  hide_comparisons(module, hidden_zero);  // NVIDIA's GLSL inverts even a `precise` one.
  if (!options.precise) hide_groupings(module, hidden_zero);
  if (!options.fma) expand_fma(module);
  simplify(module);
  if (!options.precise) hide_special_constants(module, hidden_zero);
  verify(module);
  return sources;
}

}  // namespace wavekiln::passes
