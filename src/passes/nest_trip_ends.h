// A rewrite for NVIDIA's Vulkan driver, which copies registers where a loop's trips end in several
// places.
#pragma once

#include "ir/module.h"

namespace wavekiln::passes {

/// Turns `if (c) { a; continue; } b;` in a loop's body into `if (c) { a; } else { b; }`, so that
/// the trip ends once.
void nest_trip_ends(ir::Module& module);

}  // namespace wavekiln::passes
