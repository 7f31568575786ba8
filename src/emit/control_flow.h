// What the printer must know about each construct before it prints it: which jumps pass through
// it, and whether the lanes of a subgroup can part ways there.
#pragma once

#include <map>

#include "passes/divergence.h"

namespace wavekiln::emit {

/// The threads in question are the lanes of a subgroup.
struct ConstructFacts : passes::ConstructFlow {
  bool uses_subgroup = false;  ///< Something inside needs to know the active lanes.
};

/// The facts of each construct by its label, and of the kernel as a whole under `no_label`.
std::map<ir::Label, ConstructFacts> analyse_control_flow(const ir::Module& module);

}  // namespace wavekiln::emit
