// IR that wraps, loads and blends the texels around a point in one level of a view.
#pragma once

#include "raster/cube.h"
#include "raster/view_code.h"

namespace wavekiln::raster {

/// Where a filter stands.
struct Spot {
  Terms position;  ///< An f32 for each axis, in the image or in a cube's face.
  Term layer;      ///< An i32. Of a cube, that of its first face.
  std::optional<CubeFace> face;
  Terms offsets;                  ///< None, or an i32 for each axis.
  std::optional<Term> reference;  ///< To compare depths with.
};

/// Its texels are in the units of `decode_in_units`, and not swizzled, until `finish`.
class FilterCode {
 public:
  FilterCode(const ViewCode& view, const SamplerState& sampler, Spot spot);

  /// Where `snaps` holds, a linear filter gives the nearest texel.
  [[nodiscard]] Terms filtered(const ViewCode::Level& level, Filtering filter,
                               std::optional<Term> snaps = std::nullopt) const;
  /// The texels that a linear filter would blend, with x running fastest.
  [[nodiscard]] std::vector<Terms> corners(const ViewCode::Level& level) const;
  /// By the sampler's reduction. A weight of 0 gives `first`, whatever `second` holds.
  [[nodiscard]] Terms mix(const Terms& first, const Terms& second, Term weight) const;
  [[nodiscard]] Terms finish(Terms texel) const;

 private:
  struct Request;
  struct Taps;
  struct Footprint;

  [[nodiscard]] Terms blend(Terms first, const Terms& second, Term weight, bool guarded) const;
  [[nodiscard]] Term in_texels(unsigned axis, Term side, const Request& request) const;
  [[nodiscard]] Taps taps_along(unsigned axis, Term side, const Request& request) const;
  [[nodiscard]] Footprint footprint(const ViewCode::Level& level, const Request& request) const;
  [[nodiscard]] std::vector<Terms> flat_texels(const ViewCode::Level& level,
                                               const std::vector<Taps>& taps) const;
  [[nodiscard]] std::vector<Terms> cube_texels(const CubeFace& face, const ViewCode::Level& level,
                                               const std::vector<Taps>& taps) const;
  [[nodiscard]] Terms with_border(Terms texel, Term in_border) const;
  [[nodiscard]] Terms compared(Terms texel) const;

  const ViewCode& view_;
  const SamplerState& sampler_;
  const Format& format_;
  Spot spot_;
};

}  // namespace wavekiln::raster
