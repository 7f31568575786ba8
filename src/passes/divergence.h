// Where threads that start together may part ways, and which values may then differ among them.
#pragma once

#include <functional>
#include <map>

#include "ir/module.h"

namespace wavekiln::passes {

struct ConstructFlow {
  bool passed = false;      ///< A jump from inside goes to an outer construct, or returns.
  bool left_early = false;  ///< An exit that names it stands in a nested construct.
  bool divergent = false;   ///< Threads that enter together may take different paths through it.

  /// Some threads may arrive at its end while others have jumped past it.
  [[nodiscard]] bool loses_threads() const { return divergent && passed; }
};

struct Divergence {
  std::map<ir::Label, ConstructFlow> constructs;
  ir::ValueMap<bool> varies;
};

/// Whether the results of an instruction, which is no construct, may differ among the threads in
/// question. If it holds without `operands_vary`, it must hold with it.
using VaryingRule = std::function<bool(const ir::Inst& inst, bool operands_vary)>;

Divergence find_divergence(const ir::Module& module, const VaryingRule& results_vary);

/// Whether a `builtin` may differ among the threads of a workgroup.
bool is_per_thread(ir::Builtin which);

}  // namespace wavekiln::passes
