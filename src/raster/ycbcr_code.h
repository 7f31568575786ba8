// IR that samples planes of luma and chroma, after the Vulkan specification's "Sampler Y'CbCr
// Conversion". Chroma is reconstructed implicitly, by the sampler's own filter.
#pragma once

#include "raster/sample_code.h"

namespace wavekiln::raster {

/// What `sample` does for a view with `ycbcr`.
Terms sample_ycbcr(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup);

}  // namespace wavekiln::raster
