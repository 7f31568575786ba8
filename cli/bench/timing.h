// Times contenders side by side.
#pragma once

#include "cli/bench/contender.h"

namespace wavekiln::cli {

/// Each contender's median seconds for one lap. They are warmed up and then take turns, so that
/// a drifting clock or a busy machine touches all alike. `share_cores` is for contenders that
/// compute on the host: each then waits until the threads of the last have gone to sleep.
std::vector<double> time_in_turns(std::span<Contender* const> contenders, bool share_cores,
                                  std::string_view title);

}  // namespace wavekiln::cli
