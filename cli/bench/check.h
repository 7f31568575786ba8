// Whether a result is right, within what rounding allows.
#pragma once

#include "cli/bench/cases.h"

namespace wavekiln::cli {

/// Throws, with the first wrong element and its true value, unless `result` is right.
void check_result(const Problem& problem, const Array& result);

}  // namespace wavekiln::cli
