// A lowered instruction becomes a copy of its new value, so that its result keeps its id, and with
// that its former type.
#include "passes/shading/retype.h"

#include <algorithm>

namespace wavekiln::passes {

using namespace ir;

void retype(Module& module, const std::function<TypeId(TypeId)>& held_as,
            const std::function<ValueId(Builder&, const Inst&, const FormerTypes&)>& lower) {
  FormerTypes former;
  for (std::size_t i = 1; i < module.value_count(); ++i) {
    const auto value = static_cast<ValueId>(i);
    former[value] = module.type_id(value);
    if (module.type(value).kind <= TypeKind::vector) module.set_type(value, held_as(former[value]));
  }
  const auto changed = [&](ValueId value) { return former.get(value) != module.type_id(value); };
  replace_instructions(module, [&](Builder& builder, Inst& inst) -> Replacement {
    if (inst.results.empty() || !inst.regions.empty()) return std::nullopt;
    if (!changed(inst.result()) && std::ranges::none_of(inst.operands, changed)) {
      return std::nullopt;
    }
    if (const ValueId value = lower(builder, inst, former); value != no_value) {
      inst = {Op::convert, no_label, inst.line, {value}, inst.results};
    }
    return std::nullopt;
  });
}

}  // namespace wavekiln::passes
