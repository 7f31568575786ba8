// IR that samples a view, after the Vulkan specification's "Image Operations". Weights are exact.
#pragma once

#include "raster/view_code.h"

namespace wavekiln::raster {

/// Where to sample. Its terms are f32, but for the offsets.
struct Lookup {
  /// One for each axis, or a cube's direction; then the layer, if the image is arrayed.
  Terms coordinates;
  /// Texels to move by: none, or an i32 for each axis. A gather may have a pair for each corner.
  Terms offsets;
  std::optional<Term> reference;  ///< To compare depths with.
  /// The level of detail. Without it the gradients give it, and without those it is 0.
  std::optional<Term> lod;
  /// How the coordinates, but for the layer, change along x and along y.
  std::array<Terms, 2> gradients;
  std::optional<Term> bias;  ///< Added to the sampler's.
  std::optional<Term> min_lod;
};

struct SamplerCode {
  SamplerState state;
  Parameters parameters;
};

/// Four channels of the format's scalar. Integers are never blended.
Terms sample(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup);

/// Two f32: the level that sampling would read, and the level of detail before it is bounded.
Terms query_lod(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup);

/// One channel of each of the four texels that a linear filter would blend in the first level.
Terms gather(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup,
             unsigned channel);

}  // namespace wavekiln::raster
