// Each factor goes through a map, under any transposition so that lowerings still see that.
#include "passes/widen_factors.h"

#include "ir/rewrite.h"
#include "passes/math/float8.h"

namespace wavekiln::passes {
namespace {

using namespace ir;

ValueId widened(Builder& b, ValueId tile, const Float8Format& format, DType type) {
  const Label label = b.module().new_label();
  std::vector<Region> body;
  body.push_back(b.region({&u8_type, 1}, [&](const Values& byte) {
    b.exit(label, {b.convert(math::from_float8(format, {b, byte[0]}).id(), type)});
  }));
  const TypeId result = b.types().with_scalar(b.type_id(tile), type);
  return b.construct(Op::tile_map, label, {tile}, {&result, 1}, std::move(body))[0];
}

}  // namespace

void widen_float8_factors(Module& module, DType type) {
  ValueMap<ValueId> transposed_from;
  replace_instructions(module, [&](Builder& b, Inst& inst) -> Replacement {
    if (inst.op == Op::tile_transpose) transposed_from[inst.result()] = inst.operands[0];
    if (inst.op != Op::tile_mma || inst.immediate<Factors>(0) < Factors::e4m3) return std::nullopt;
    const Float8Format format(inst.immediate<Factors>(0) == Factors::e4m3 ? 3 : 2);
    for (ValueId& factor : std::span(inst.operands).first(2)) {
      const ValueId source = transposed_from.get(factor);
      factor = source == no_value
                   ? widened(b, factor, format, type)
                   : b.emit(Op::tile_transpose, b.types().with_scalar(b.type_id(factor), type),
                            {widened(b, source, format, type)});
    }
    inst.immediates = immediates(Factors::plain);
    return std::nullopt;
  });
}

}  // namespace wavekiln::passes
