// Counts a module's instructions of one kind, at any depth.
#pragma once

#include "ir/module.h"

namespace wavekiln::test {

inline std::size_t count_of(ir::Op op, const ir::Module& module) {
  std::size_t count = 0;
  ir::for_each_inst(module.body, [&](const ir::Inst& inst) { count += inst.op == op ? 1 : 0; });
  return count;
}

}  // namespace wavekiln::test
