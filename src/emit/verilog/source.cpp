// What is refused, the list of passes, and the choice between a pipeline and a state machine.
#include "emit/verilog/source.h"

#include <algorithm>

#include "emit/verilog/pipeline.h"
#include "emit/verilog/predication.h"
#include "emit/verilog/state_machine.h"
#include "passes/expand_math.h"
#include "passes/flatten_control.h"
#include "passes/forward_loads.h"
#include "passes/hoist_invariants.h"
#include "passes/lower_half.h"
#include "passes/promote_variables.h"
#include "passes/reduce_strength.h"
#include "passes/shading/expand_operations.h"
#include "passes/simplify.h"
#include "passes/simplify_algebra.h"
#include "passes/split_variables.h"
#include "support/error.h"

namespace wavekiln::emit::verilog {
namespace {

using namespace ir;

/// What `inst` is, if a circuit cannot do it; otherwise empty.
std::string_view missing_feature(const Module& module, const Inst& inst) {
  const std::string_view name = info(inst.op).name;
  switch (inst.op) {
    case Op::barrier:
      // One at which only a subgroup waits is a fence, unless the kernel relies on subgroups.
      return inst.immediate<Scope>(0) == Scope::subgroup && module.subgroup_size <= 1 ? "" : name;
    case Op::variable:
      return module.type(inst.result()).space == Space::thread ? "" : "shared memory";
    case Op::fail: return "assertion or bounds check";
    case Op::constant:
    case Op::compose:
    case Op::extract:
    case Op::builtin:
    case Op::element:
    case Op::member:
    case Op::load:
    case Op::store:
    case Op::atomic:
    case Op::compare_exchange:
    case Op::if_:
    case Op::switch_:
    case Op::loop:
    case Op::for_:
    case Op::scope:
    case Op::exit:
    case Op::next:
    case Op::return_: return "";
    default: return is_elementwise(inst.op) ? "" : name;
  }
}

void check(const Module& module, const Options& options) {
  ensure(module.level == Level::thread, "circuits are made from the thread level");
  if (options.data_bits != 64 && options.data_bits != 128) {
    fail(ErrorCode::invalid_argument, "a circuit's memory bus has 64 or 128 bits, not {}",
         options.data_bits);
  }
  if (module.params.size() > registers::max_params) {
    fail_at(module, {}, ErrorCode::limit_exceeded,
            text("the kernel takes {} parameters, and a circuit has registers for {}",
                 module.params.size(), registers::max_params));
  }
  if (const std::uint32_t side = std::ranges::max(module.group_size); side > UINT16_MAX) {
    fail_at(module, {}, ErrorCode::limit_exceeded,
            text("a side of the workgroup is {}, and a circuit counts to {}", side, UINT16_MAX));
  }
  for_each_inst(module.body, [&](const Inst& inst) {
    if (const std::string_view missing = missing_feature(module, inst); !missing.empty())
      fail_at(module, inst, ErrorCode::unsupported, text("an FPGA circuit has no {}", missing));
  });
}

void tidy(Module& module) {
  passes::simplify(module);
  passes::flatten_control(module);
  passes::simplify_algebra(module);
  passes::reduce_strength(module);
  passes::simplify(module);
}

/// Nothing is unrolled, since code is area here, and nothing is fused, so that every rounding is
/// the interpreter's.
void lower(Module& module) {
  passes::simplify(module);
  passes::split_variables(module, passes::UnwrittenArrays::split);
  passes::promote_variables(module);
  tidy(module);
  passes::forward_loads(module);
  passes::widen_half_arithmetic(module);
  passes::scalarize(module);
  passes::simplify(module);
  passes::expand_math(module, [](Op, DType) { return true; });
  passes::expand_fast_math(module);
  passes::hoist_invariants(module);
  tidy(module);
}

}  // namespace

Source generate(Module module, const Options& options) {
  check(module, options);
  lower(module);
  if (const std::optional<Graph> graph = predicate(module, options))
    return {write_pipeline(module, options, *graph), true};
  return {write_state_machine(module, options), false};
}

}  // namespace wavekiln::emit::verilog
