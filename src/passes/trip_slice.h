// Whether the host can count the trips of a tile kernel's `distribute`.
#pragma once

#include <optional>

#include "ir/module.h"

namespace wavekiln::passes {

/// The values that the counts depend on. Nothing if that is more than integer arithmetic on scalar
/// parameters.
std::optional<ir::ValueMap<bool>> find_trip_slice(const ir::Module& module);

}  // namespace wavekiln::passes
