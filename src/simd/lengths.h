// The buffers whose loads the vectoriser keeps in bounds.
#pragma once

#include <map>

#include "ir/module.h"

namespace wavekiln::simd {

/// For parameters that are packed arrays of scalars, the u32 parameters that give their lengths,
/// which are below 2^31. A load with an index of 32 bits gives zero for each scalar outside.
using Lengths = std::map<ir::ValueId, ir::ValueId>;

}  // namespace wavekiln::simd
