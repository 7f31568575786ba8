// The printer hands far jumps on through one variable, which WGSL takes for non-uniform from the
// first divergent jump to the kernel's end. So none is left to it.
#include "passes/make_uniform.h"

#include "passes/lower_far_exits.h"
#include "passes/predicate_control.h"
#include "passes/promote_variables.h"
#include "passes/remove_dead_code.h"
#include "support/error.h"

namespace wavekiln::passes {

std::set<ir::ValueId> make_barriers_uniform(ir::Module& module) {
  const auto is_meeting = [](const ir::Inst& inst) {
    return inst.op == ir::Op::barrier || info(inst.op).rule == ir::Rule::subgroup;
  };
  predicate_control(module, is_meeting);
  lower_far_exits(module);
  promote_variables(module);
  remove_dead_code(module);
  const Uniformity uniformity(module, is_meeting);
  ensure(!uniformity.misses_meeting(), "predication leaves only uniform barriers");
  return uniformity.uniform_loads();
}

}  // namespace wavekiln::passes
