// One walk over the accesses.
#include "passes/shading/memory_uses.h"

#include "ir/access.h"
#include "passes/memory_effects.h"

namespace wavekiln::passes {

using namespace ir;

ValueMap<MemoryUse> find_memory_uses(const Module& module) {
  const MemoryEffects memory(module);
  ValueMap<MemoryUse> uses;
  for_each_inst(module.body, [&](const Inst& inst) {
    if (!is_access(inst.op)) return;
    MemoryUse& use = uses[memory.root(inst.operands[0])];
    const std::uint32_t width = accessed_type(module, inst).width();
    if (inst.op == Op::load) use.load_widths |= width;
    if (inst.op == Op::store) use.store_widths |= width;
    use.atomic |= info(inst.op).rule == Rule::atomic;
  });
  return uses;
}

}  // namespace wavekiln::passes
