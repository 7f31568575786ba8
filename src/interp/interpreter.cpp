// The interpreter's entry points.
#include "interp/interpreter.h"

#include "interp/workgroup.h"
#include "support/error.h"

namespace wavekiln::interp {

using namespace ir;

void require_runnable(const Module& module) {
  if (module.level != Level::thread || module.stage != Stage::compute) {
    fail(ErrorCode::unsupported, "{}: only thread-level compute kernels are interpreted",
         module.name);
  }
  for_each_inst(module.body, [&](const Inst& inst) {
    const OpInfo& row = info(inst.op);
    if (row.rule == Rule::image || row.rule == Rule::hopper || row.rule == Rule::warp ||
        row.rule == Rule::cooperative) {
      fail_at(module, inst, ErrorCode::unsupported, text("{} cannot be interpreted", row.name));
    }
  });
}

void run(const Module& module, const Size3& groups, std::span<const Argument> arguments,
         std::span<const Argument> reachable) {
  Workgroup workgroup(module, groups, arguments, reachable);
  for (std::uint32_t z = 0; z < groups[2]; ++z) {
    for (std::uint32_t y = 0; y < groups[1]; ++y) {
      for (std::uint32_t x = 0; x < groups[0]; ++x) workgroup.run({x, y, z});
    }
  }
}

}  // namespace wavekiln::interp
