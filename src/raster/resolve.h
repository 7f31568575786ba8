// Combining a pixel's samples into one texel.
#pragma once

#include "raster/format.h"

namespace wavekiln::raster {

/// Writes the means of a run of texels, whose samples lie `sample_bytes` apart. Integers take their
/// first sample. `to` may be `from`.
void resolve(const Format& format, const std::byte* from, std::size_t sample_bytes,
             unsigned samples, std::size_t texels, std::byte* to);

}  // namespace wavekiln::raster
