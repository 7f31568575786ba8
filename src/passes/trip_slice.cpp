// Walks back from `distribute` to the kernel's start.
#include "passes/trip_slice.h"

#include <algorithm>

namespace wavekiln::passes {

using namespace ir;

std::optional<ValueMap<bool>> find_trip_slice(const Module& module) {
  const std::vector<Inst>& body = module.body.body;
  const auto distribute = std::ranges::find(body, Op::distribute, &Inst::op);
  if (distribute == body.end()) return std::nullopt;
  ValueMap<bool> needed;
  for (auto inst = std::make_reverse_iterator(distribute + 1); inst != body.rend(); ++inst) {
    const bool feeds = std::ranges::any_of(inst->results, [&](ValueId v) { return needed.get(v); });
    if (!feeds && inst->op != Op::distribute) continue;
    if (feeds) {
      // Float arithmetic may round another way on the device.
      const Type& type = module.type(inst->result());
      const bool computable = inst->op == Op::constant || is_elementwise(inst->op);
      if (!computable || type.kind != TypeKind::scalar || is_float(type.scalar))
        return std::nullopt;
    }
    for (const ValueId operand : inst->operands) needed[operand] = true;
  }
  return needed;
}

}  // namespace wavekiln::passes
