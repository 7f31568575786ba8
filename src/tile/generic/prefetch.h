// Software pipelining of tile loads through registers.
#pragma once

#include "ir/module.h"

namespace wavekiln::tile {

/// In each pipelined loop, issues the loads of the next trip before the work of this one. Those
/// whose tiles are `left_alone` stay.
void prefetch_loads(ir::Module& module, const ir::ValueMap<bool>& left_alone = {});

}  // namespace wavekiln::tile
