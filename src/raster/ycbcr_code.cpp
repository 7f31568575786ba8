// Each plane is sampled as an image of its own.
#include "raster/ycbcr_code.h"

#include <cmath>

namespace wavekiln::raster {
namespace {

enum : std::uint8_t { cr, luma, cb };

/// Luma from 0 to 1, and chroma from -0.5 to 0.5.
void expand_range(Terms& color, int bits, bool narrow) {
  const double highest = std::ldexp(1.0, bits) - 1;
  const double step = std::ldexp(1.0, bits - 8);
  for (const std::size_t i : {cr, luma, cb}) {
    const double zero = i != luma ? 128 * step : narrow ? 16 * step : 0;
    const double span = narrow ? (i == luma ? 219 : 224) * step : highest;
    color[i] = fma(color[i], highest / span, -zero / span);
  }
}

void to_rgb(Terms& color, Ycbcr::Model model) {
  // The shares of red and blue in luma.
  const auto [red, blue] = model == Ycbcr::Model::bt709   ? std::pair(0.2126, 0.0722)
                           : model == Ycbcr::Model::bt601 ? std::pair(0.299, 0.114)
                                                          : std::pair(0.2627, 0.0593);
  const double green = 1 - red - blue;
  color = {fma(color[cr], 2 - 2 * red, color[luma]),
           fma(color[cr], -red * (2 - 2 * red) / green,
               fma(color[cb], -blue * (2 - 2 * blue) / green, color[luma])),
           fma(color[cb], 2 - 2 * blue, color[luma]), color[3]};
}

Lookup in_chroma(const ViewCode& view, const Ycbcr& ycbcr, Lookup lookup) {
  for (unsigned axis = 0; axis < std::min(view.kind().axes, 2U); ++axis) {
    Term& place = lookup.coordinates[axis];
    if (ycbcr.halved[axis] && ycbcr.cosited[axis])
      place = place + 0.5 / view.level().sides[axis].to_float();
  }
  return lookup;
}

}  // namespace

Terms sample_ycbcr(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup) {
  const Ycbcr& ycbcr = view.state().ycbcr.value();
  Terms color = sample(view.plane(0), sampler, lookup);
  for (unsigned plane = 0; plane < 2 && ycbcr.chroma[plane].bytes != 0; ++plane) {
    const Terms texel = sample(view.plane(plane + 1), sampler, in_chroma(view, ycbcr, lookup));
    for (const std::size_t i : {cr, cb}) {
      if (ycbcr.chroma[plane].channels[i].bits != 0) color[i] = texel[i];
    }
  }
  color = view.swizzled(color);
  if (ycbcr.model == Ycbcr::Model::rgb) return color;
  expand_range(color, view.state().format.channels[luma].bits, ycbcr.narrow_range);
  if (ycbcr.model != Ycbcr::Model::expand_only) to_rgb(color, ycbcr.model);
  return color;
}

}  // namespace wavekiln::raster
