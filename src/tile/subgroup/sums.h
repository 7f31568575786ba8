// Finds the sums that can stay in cooperative matrices, whose elements no thread can name, for as
// long as a loop adds to them.
#pragma once

#include <functional>

#include "ir/module.h"

namespace wavekiln::tile {

/// Whether nothing leaves the loop, or one of its trips, early.
bool runs_straight(const ir::Inst& loop);

/// Makes each loop that only adds products to a sum start that sum at zero, and add its first value
/// afterwards. Gives those sums: from the zero, through each product that `fits` and any inner such
/// loops, to the loop's result.
ir::ValueMap<bool> isolate_sums(ir::Module& module,
                                const std::function<bool(const ir::Inst& mma)>& fits);

}  // namespace wavekiln::tile
