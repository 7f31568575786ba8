// The blending is in floats: in fixed point it would take about as many instructions.
//
// Coordinates are folded into one period as floats, which spares a division for each texel. No NaN
// or infinity can lead outside.
#include "raster/filter_code.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

#include "raster/comparison_code.h"
#include "raster/grid_code.h"

namespace wavekiln::raster {
namespace {

using Level = ViewCode::Level;

/// Beyond every image, and yet in the range of `nearest_integer`.
constexpr double far_away = 1 << 21;

Term clamp_index(Term index, Term count) { return min(max(index, 0), count - 1); }
Term is_outside(Term index, Term count) { return count.as_unsigned() <= index.as_unsigned(); }

/// Of i32 that are exact as floats. CPUs have no vector division of integers.
Term modulo(Term index, Term period) {
  return index - nearest_integer(floor((index.to_float() + 0.5) / period.to_float())) * period;
}

/// Unless `moved` by an offset, an index that is mirrored is at most one beyond its period.
Term wrap(Term index, Term side, Wrap mode, bool moved) {
  if (mode == Wrap::repeat) {
    index = modulo(index, side);
  } else if (mode == Wrap::mirror) {
    if (moved) index = modulo(index, side * 2);
    index = min(index, side * 2 - 1 - index);
  } else if (mode == Wrap::mirror_once) {
    index = max(index, -1 - index);
  }
  return clamp_index(index, side);
}

/// The bits of a border's channel, within the range of the format's and in its units.
std::uint32_t border_in_units(Channel channel, std::uint32_t bits) {
  double value = std::bit_cast<float>(bits);
  switch (channel.numeric) {
    case Numeric::uint: return std::min(bits, static_cast<std::uint32_t>(channel.highest()));
    case Numeric::sint:
      return static_cast<std::uint32_t>(std::clamp<std::int64_t>(
          static_cast<std::int32_t>(bits), channel.lowest(), channel.highest()));
    case Numeric::unorm:
    case Numeric::srgb: value = std::clamp(value, 0.0, 1.0); break;
    case Numeric::snorm: value = std::clamp(value, -1.0, 1.0); break;
    default: return bits;
  }
  return std::bit_cast<std::uint32_t>(static_cast<float>(value / unit_of(channel)));
}

/// Only three texels meet at a cube's corner. Their mean stands for the fourth.
void fill_corner(std::vector<Terms>& texels, const Terms& at_corner, std::size_t channel) {
  Term sum = texels[0][channel].like(0);
  for (std::size_t tap = 0; tap < 4; ++tap) {
    sum = sum + select(at_corner[tap], 0, texels[tap][channel]);
  }
  const Term mean = sum / 3;
  for (std::size_t tap = 0; tap < 4; ++tap) {
    texels[tap][channel] = select(at_corner[tap], mean, texels[tap][channel]);
  }
}

}  // namespace

struct FilterCode::Request {
  Filtering filter{};
  std::optional<Term> snaps;
  bool gathers = false;  ///< A texel counts even if it has no weight.
};

/// The one or two texels that a filter takes along an axis.
struct FilterCode::Taps {
  Terms indices;    ///< Inside the level, unless it is a seamless cube's.
  Terms in_border;  ///< For each, if the axis has a border.
  Term weight;      ///< Of the second.
};

struct FilterCode::Footprint {
  std::vector<Terms> texels;
  std::vector<Taps> taps;
};

FilterCode::FilterCode(const ViewCode& view, const SamplerState& sampler, Spot spot)
    : view_(view), sampler_(sampler), format_(view.state().format), spot_(std::move(spot)) {
  if (format_.scalar() != DType::f32) spot_.reference.reset();
  if (spot_.reference && format_.channels[0].numeric == Numeric::unorm) {
    spot_.reference = at_most(at_least(*spot_.reference, 0), 1);
  }
  if (spot_.face && !sampler.seamless) {
    spot_.layer = clamp_index(spot_.layer + spot_.face->number(), view.level().sides[2]);
    spot_.face.reset();
  }
}

Terms FilterCode::filtered(const Level& level, Filtering filter, std::optional<Term> snaps) const {
  auto [texels, taps] = footprint(level, {filter, snaps});
  std::size_t count = texels.size();
  for (std::size_t axis = 0; count > 1; ++axis) {
    count /= 2;
    for (std::size_t i = 0; i < count; ++i) {
      texels[i] = blend(texels[2 * i], texels[2 * i + 1], taps[axis].weight, snaps.has_value());
    }
  }
  return texels[0];
}

std::vector<Terms> FilterCode::corners(const Level& level) const {
  return footprint(level, {.filter = Filtering::linear, .gathers = true}).texels;
}

Terms FilterCode::mix(const Terms& first, const Terms& second, Term weight) const {
  return blend(first, second, weight, true);
}

Terms FilterCode::finish(Terms texel) const {
  for (std::size_t i = 0; i < 4; ++i) {
    if (format_.channels[i].bits == 0) texel[i] = texel[i].like(i == 3 ? 1 : 0);
  }
  return view_.swizzled(spot_.reference ? texel : from_units(format_, texel));
}

/// If `guarded`, an infinity or a NaN with no weight has no effect.
Terms FilterCode::blend(Terms first, const Terms& second, Term weight, bool guarded) const {
  for (std::size_t i = 0; i < 4; ++i) {
    const Channel channel = format_.channels[i];
    if (channel.bits == 0) continue;
    const Term a = first[i];
    const Term b = second[i];
    if (sampler_.reduction != Reduction::average) {
      first[i] =
          select(0 < weight, sampler_.reduction == Reduction::min ? min(a, b) : max(a, b), a);
      continue;
    }
    first[i] = fma(b - a, weight, a);
    if (guarded && (channel.numeric == Numeric::sfloat || channel.numeric == Numeric::ufloat)) {
      first[i] = select(0 < weight, first[i], a);
    }
  }
  return first;
}

/// The place along an axis in texels, where the first tap is the whole part.
Term FilterCode::in_texels(unsigned axis, Term side, const Request& request) const {
  Term place = spot_.position[axis];
  if (spot_.face) {
    place = at_most(at_least(place, 0), 1);
  } else if (sampler_.wrap[axis] == Wrap::repeat) {
    place = place - floor(place);
  } else if (sampler_.wrap[axis] == Wrap::mirror) {
    place = fma(floor(place * 0.5), -2, place);
  }
  if (!sampler_.unnormalized || spot_.face) place = place * side.to_float();
  if (request.filter == Filtering::nearest) return place;
  if (!request.snaps) return place - 0.5;
  // Folding may have rounded up to 1, and then the last texel is meant.
  const bool ends = spot_.face || sampler_.wrap[axis] == Wrap::repeat;
  return select(*request.snaps, floor(ends ? at_most(place, (side - 1).to_float()) : place),
                place - 0.5);
}

FilterCode::Taps FilterCode::taps_along(unsigned axis, Term side, const Request& request) const {
  const Wrap mode = sampler_.wrap[axis];
  const bool moved = !spot_.offsets.empty();
  const bool linear = request.filter == Filtering::linear;
  const bool plain = !moved && !spot_.face;
  const bool clamps = plain && mode == Wrap::edge && !request.gathers;
  const bool repeats = plain && mode == Wrap::repeat && !sampler_.unnormalized;
  const Term last = side - 1;
  Term place = at_least(in_texels(axis, side, request), clamps ? 0 : repeats ? -1 : -far_away);
  if (!repeats) place = at_most(place, clamps ? last.to_float() : place.like(far_away));
  const Term whole = floor(place);
  const Term first = moved ? nearest_integer(whole) + spot_.offsets[axis] : nearest_integer(whole);
  Taps taps{.indices = {first}, .weight = place - whole};
  if (linear) taps.indices.push_back(first + 1);
  if (clamps) {
    if (linear) taps.indices[1] = min(taps.indices[1], last);
  } else if (repeats) {
    // The last texel stands for -1, and for `side`, where folding has rounded up to 1.
    taps.indices[0] = min(first.as_unsigned(), last.as_unsigned()).as_signed();
    if (linear) taps.indices[1] = select(first < last, taps.indices[1], first.like(0));
  } else if (!spot_.face) {
    for (Term& index : taps.indices) {
      if (mode == Wrap::border) taps.in_border.push_back(is_outside(index, side));
      index = wrap(index, side, mode, moved);
    }
  }
  return taps;
}

FilterCode::Footprint FilterCode::footprint(const Level& level, const Request& request) const {
  Footprint found;
  for (unsigned axis = 0; axis < spot_.position.size(); ++axis) {
    found.taps.push_back(taps_along(axis, level.sides[axis], request));
  }
  found.texels =
      spot_.face ? cube_texels(*spot_.face, level, found.taps) : flat_texels(level, found.taps);
  return found;
}

std::vector<Terms> FilterCode::flat_texels(const Level& level,
                                           const std::vector<Taps>& taps) const {
  const std::size_t per_axis = taps[0].indices.size();
  const Term zero = spot_.layer.like(0);
  Terms rows;
  for (std::size_t row = 0; row < (per_axis == 1 ? 1U : 1U << (taps.size() - 1)); ++row) {
    Vector start{zero, zero, spot_.layer};
    if (view_.state().volume) start[2] = clamp_index(spot_.layer, level.sides[2]);
    for (std::size_t axis = 1; axis < taps.size(); ++axis) {
      start[axis] = taps[axis].indices[row >> (axis - 1) & 1];
    }
    rows.push_back(ViewCode::texel_number(level, start));
  }
  std::vector<Terms> texels = load_grid(view_, rows, taps[0].indices, sampler_.wrap[0]);
  for (std::size_t tap = 0; tap < texels.size(); ++tap) {
    std::optional<Term> in_border;
    for (std::size_t axis = 0; axis < taps.size(); ++axis) {
      if (taps[axis].in_border.empty()) continue;
      const Term outside = taps[axis].in_border[tap >> axis & 1];
      in_border = in_border ? *in_border | outside : outside;
    }
    const Terms texel = decode_in_units(format_, texels[tap]);
    texels[tap] = compared(in_border ? with_border(texel, *in_border) : texel);
  }
  return texels;
}

std::vector<Terms> FilterCode::cube_texels(const CubeFace& face, const Level& level,
                                           const std::vector<Taps>& taps) const {
  const bool linear = taps[0].indices.size() == 2;
  const Term side = level.sides[0];
  std::vector<Terms> texels;
  Terms at_corner;
  for (const Term y : taps[1].indices) {
    for (const Term x : taps[0].indices) {
      Vector place = linear ? face.texel(x, y, side) : Vector{x, y, face.number()};
      place[2] = place[2] + spot_.layer;
      for (std::size_t axis = 0; axis < 3; ++axis) {
        place[axis] = clamp_index(place[axis], level.sides[axis]);
      }
      const Terms words = view_.load(ViewCode::texel_number(level, place));
      texels.push_back(compared(decode_in_units(format_, words)));
      at_corner.push_back(is_outside(x, side) & is_outside(y, side));
    }
  }
  for (std::size_t i = 0; i < 4 && linear && format_.scalar() == DType::f32; ++i) {
    if (format_.channels[i].bits != 0) fill_corner(texels, at_corner, i);
  }
  return texels;
}

Terms FilterCode::with_border(Terms texel, Term in_border) const {
  for (std::size_t i = 0; i < 4; ++i) {
    if (format_.channels[i].bits == 0) continue;
    const ir::ValueId border =
        in_border.builder().constant_bits(ir::scalar_type(format_.scalar()),
                                          border_in_units(format_.channels[i], sampler_.border[i]));
    texel[i] = select(in_border, in_border.with(border), texel[i]);
  }
  return texel;
}

Terms FilterCode::compared(Terms texel) const {
  if (!spot_.reference) return texel;
  texel = from_units(format_, texel);
  texel[0] = select(compare(sampler_.comparison, *spot_.reference, texel[0]), 1, texel[0].like(0));
  return texel;
}

}  // namespace wavekiln::raster
