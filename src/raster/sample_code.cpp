// Coordinates are folded into one period as floats, which spares a division for each texel. Every
// index is clamped last, so that no NaN or infinity can lead outside.
#include "raster/sample_code.h"

#include "raster/cube.h"

namespace wavekiln::raster {
namespace {

using ir::Op;
using Level = ViewCode::Level;

/// Beyond every image, and yet exact as a float.
constexpr double far_away = 1 << 22;

Term clamp_index(Term index, Term count) { return min(max(index, 0), count - 1); }
Term is_outside(Term index, Term count) { return count.as_unsigned() <= index.as_unsigned(); }

/// Of i32 that are exact as floats. CPUs have no vector division of integers.
Term modulo(Term index, Term period) {
  return index - floor((index.to_float() + 0.5) / period.to_float()).to_signed() * period;
}

/// Unless `moved` by an offset, an index that repeats is at most one beyond its period.
Term wrap(Term index, Term side, Wrap mode, Filtering filter, bool moved) {
  if (mode == Wrap::repeat && moved) {
    index = modulo(index, side);
  } else if (mode == Wrap::repeat && filter == Filtering::linear) {
    // A nearest tap is at `side` only where folding rounded up to 1, and then the last is meant.
    index = select(index < 0, side - 1, select(index < side, index, index.like(0)));
  } else if (mode == Wrap::mirror) {
    if (moved) index = modulo(index, side * 2);
    index = min(index, side * 2 - 1 - index);
  } else if (mode == Wrap::mirror_once) {
    index = max(index, -1 - index);
  }
  return clamp_index(index, side);
}

Term compare(Comparison comparison, Term reference, Term depth) {
  switch (comparison) {
    case Comparison::less: return reference < depth;
    case Comparison::equal: return equal(reference, depth);
    case Comparison::less_equal: return reference <= depth;
    case Comparison::greater: return depth < reference;
    case Comparison::not_equal: return not_equal(reference, depth);
    case Comparison::greater_equal: return depth <= reference;
    default: return depth.with(depth.builder().boolean(comparison == Comparison::always));
  }
}

/// The texels that a filter blends, with x running fastest, and each axis's weight of its second.
struct Footprint {
  std::vector<Terms> texels;
  Terms weights;
};

class Sampling {
 public:
  Sampling(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup)
      : view_(view),
        sampler_(sampler),
        state_(sampler.state),
        format_(view.state().format),
        lookup_(lookup),
        axes_(view.kind().axes),
        position_(lookup.coordinates.begin(), lookup.coordinates.begin() + axes_),
        layer_(position_[0].like(0).to_signed()) {
    const ImageKind kind = view.kind();
    if (kind.arrayed) {
      const Term wanted = min(max(lookup.coordinates.back(), 0), far_away).apply(Op::rint);
      layer_ = clamp_index(wanted.to_signed(), max(view.size(std::nullopt).back(), 1));
    }
    if (!kind.cube) return;
    const Vector parts = face_.emplace(direction()).to_face(direction());
    for (unsigned axis = 0; axis < 2; ++axis) {
      position_[axis] = fma(parts[axis] / parts[2], 0.5, 0.5);
    }
    layer_ = layer_ * 6;
  }

  [[nodiscard]] Terms sample() const {
    const bool blends = format_.scalar() == DType::f32;
    const Filtering magnify = blends ? state_.magnify : Filtering::nearest;
    const Filtering minify = blends ? state_.minify : Filtering::nearest;
    const auto magnified = [&] { return filtered(view_.level(), magnify); };
    if (magnify == minify && !view_.state().mipmapped) return view_.swizzled(magnified());
    const Term lod = level_of_detail();
    const auto minified = [&] {
      return across_levels(lod, minify, blends ? state_.between_levels : Filtering::nearest);
    };
    return view_.swizzled(magnify == minify ? minified() : choose(lod <= 0, magnified, minified));
  }

  [[nodiscard]] Terms gather(unsigned channel) const {
    const Level level = view_.level();
    const Terms& offsets = lookup_.offsets;
    Terms corners;
    const auto take = [&](const Terms& texel) {
      corners.push_back(view_.swizzled(texel)[channel]);
    };
    if (offsets.size() > axes_) {
      for (std::size_t i = 0; i < 8; i += 2) {
        take(footprint(level, Filtering::linear, {offsets[i], offsets[i + 1]}).texels[0]);
      }
    } else {
      const Footprint found = footprint(level, Filtering::linear, offsets);
      for (const std::size_t i : {2, 3, 1, 0}) take(found.texels[i]);
    }
    return corners;
  }

 private:
  [[nodiscard]] Vector direction() const {
    return {lookup_.coordinates[0], lookup_.coordinates[1], lookup_.coordinates[2]};
  }

  [[nodiscard]] Term argument(Argument which) const {
    return layer_.with(sampler_.parameters(which, ir::f32_type));
  }

  /// How `position_` changes where the coordinates change by `gradient`.
  [[nodiscard]] Terms change_of_position(const Terms& gradient) const {
    if (!face_) return gradient;
    const Vector at = face_->to_face(direction());
    const Vector step = face_->to_face({gradient[0], gradient[1], gradient[2]});
    const Term scale = 0.5 / (at[2] * at[2]);
    return {(at[2] * step[0] - at[0] * step[2]) * scale,
            (at[2] * step[1] - at[1] * step[2]) * scale};
  }

  [[nodiscard]] Term lod_of_gradients() const {
    const Level first = view_.level();
    Term longest = position_[0].like(0x1p-100);  // Squared; the logarithm stays finite.
    for (const Terms& gradient : lookup_.gradients) {
      const Terms change = change_of_position(gradient);
      Term sum = longest.like(0);
      for (unsigned axis = 0; axis < axes_; ++axis) {
        const Term texels = change[axis] * first.sides[axis].to_float();
        sum = fma(texels, texels, sum);
      }
      longest = max(longest, sum);
    }
    return min(longest, 0x1p100).apply(Op::fast_log2) * 0.5;
  }

  [[nodiscard]] Term level_of_detail() const {
    Term lod = lookup_.lod.value_or(position_[0].like(0));
    if (!lookup_.lod && !lookup_.gradients[0].empty()) lod = lod_of_gradients();
    Term lowest = argument(Argument::min_lod);
    if (lookup_.min_lod) lowest = max(lowest, *lookup_.min_lod);
    Term bias = argument(Argument::lod_bias);
    if (lookup_.bias) bias = min(max(bias + *lookup_.bias, -largest_lod_bias), largest_lod_bias);
    return min(max(lod + bias, lowest), argument(Argument::max_lod));
  }

  [[nodiscard]] Terms across_levels(Term lod, Filtering filter, Filtering between) const {
    if (!view_.state().mipmapped) return filtered(view_.level(), filter);
    const Term depth = min(max(lod, 0), (view_.argument(Argument::levels) - 1).to_float());
    if (between == Filtering::nearest) {
      return filtered(view_.level((depth - 0.5).apply(Op::ceil).to_signed()), filter);
    }
    const Term upper = depth.to_signed();
    const Term weight = depth - floor(depth);
    const Terms first = filtered(view_.level(upper), filter);
    return choose(
        0 < weight, [&] { return blend(first, filtered(view_.level(upper + 1), filter), weight); },
        [&] { return Terms(first); });
  }

  [[nodiscard]] Terms blend(Terms first, const Terms& second, Term weight) const {
    for (std::size_t i = 0; i < 4; ++i) {
      if (format_.channels[i].bits != 0) first[i] = fma(second[i] - first[i], weight, first[i]);
    }
    return first;
  }

  [[nodiscard]] Terms filtered(const Level& level, Filtering filter) const {
    Footprint found = footprint(level, filter, lookup_.offsets);
    std::size_t count = found.texels.size();
    for (const Term weight : found.weights) {
      count /= 2;
      for (std::size_t i = 0; i < count; ++i) {
        found.texels[i] = blend(found.texels[2 * i], found.texels[2 * i + 1], weight);
      }
    }
    return found.texels[0];
  }

  /// The place along an axis in texels, where the first tap is the whole part.
  [[nodiscard]] Term in_texels(unsigned axis, Term side, Filtering filter) const {
    Term place = position_[axis];
    if (face_) {
      place = min(max(place, 0), 1);
    } else if (state_.wrap[axis] == Wrap::repeat) {
      place = place - floor(place);
    } else if (state_.wrap[axis] == Wrap::mirror) {
      place = fma(floor(place * 0.5), -2, place);
    }
    if (!state_.unnormalized || face_) place = place * side.to_float();
    if (filter == Filtering::linear) place = place - 0.5;
    return min(max(place, -far_away), far_away);
  }

  [[nodiscard]] Footprint footprint(const Level& level, Filtering filter,
                                    const Terms& offsets) const {
    Footprint found;
    Terms first;
    for (unsigned axis = 0; axis < axes_; ++axis) {
      const Term place = in_texels(axis, level.sides[axis], filter);
      const Term whole = floor(place);
      first.push_back(offsets.empty() ? whole.to_signed() : whole.to_signed() + offsets[axis]);
      if (filter == Filtering::linear) found.weights.push_back(place - whole);
    }
    Terms at_corner;
    for (unsigned tap = 0; tap < 1U << found.weights.size(); ++tap) {
      Terms at = first;
      for (unsigned axis = 0; axis < axes_; ++axis) at[axis] = at[axis] + (tap >> axis & 1);
      found.texels.push_back(compared(face_ ? cube_texel(*face_, level, filter, at)
                                            : flat_texel(level, filter, at, !offsets.empty())));
      if (face_) {
        at_corner.push_back(is_outside(at[0], level.sides[0]) & is_outside(at[1], level.sides[0]));
      }
    }
    if (at_corner.size() == 4 && format_.scalar() == DType::f32) {
      fill_corner(found.texels, at_corner);
    }
    return found;
  }

  /// Only three texels meet at a cube's corner. Their mean stands for the fourth.
  void fill_corner(std::vector<Terms>& texels, const Terms& at_corner) const {
    for (std::size_t i = 0; i < 4; ++i) {
      if (format_.channels[i].bits == 0) continue;
      Term sum = texels[0][i].like(0);
      for (std::size_t tap = 0; tap < 4; ++tap)
        sum = sum + select(at_corner[tap], 0, texels[tap][i]);
      const Term mean = sum / 3;
      for (std::size_t tap = 0; tap < 4; ++tap) {
        texels[tap][i] = select(at_corner[tap], mean, texels[tap][i]);
      }
    }
  }

  [[nodiscard]] Terms cube_texel(const CubeFace& face, const Level& level, Filtering filter,
                                 const Terms& at) const {
    Vector place = filter == Filtering::linear ? face.texel(at[0], at[1], level.sides[0])
                                               : Vector{at[0], at[1], face.number()};
    place[2] = place[2] + layer_;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      place[axis] = clamp_index(place[axis], level.sides[axis]);
    }
    return view_.fetch(level, place);
  }

  [[nodiscard]] Terms flat_texel(const Level& level, Filtering filter, const Terms& at,
                                 bool moved) const {
    Vector place{layer_.like(0), layer_.like(0), layer_};
    if (view_.state().volume) place[2] = clamp_index(layer_, level.sides[2]);
    std::optional<Term> in_border;
    for (unsigned axis = 0; axis < axes_; ++axis) {
      place[axis] = wrap(at[axis], level.sides[axis], state_.wrap[axis], filter, moved);
      if (state_.wrap[axis] != Wrap::border) continue;
      const Term outside = not_equal(place[axis], at[axis]);
      in_border = in_border ? *in_border | outside : outside;
    }
    Terms texel = view_.fetch(level, place);
    if (!in_border) return texel;
    ir::Builder& builder = layer_.builder();
    for (std::size_t i = 0; i < 4; ++i) {
      if (format_.channels[i].bits == 0) continue;
      const ir::ValueId border =
          builder.constant_bits(ir::scalar_type(format_.scalar()), state_.border[i]);
      texel[i] = select(*in_border, layer_.with(border), texel[i]);
    }
    return texel;
  }

  [[nodiscard]] Terms compared(Terms texel) const {
    if (!lookup_.reference || format_.scalar() != DType::f32) return texel;
    Term reference = *lookup_.reference;
    if (format_.channels[0].numeric == Numeric::unorm) reference = min(max(reference, 0), 1);
    texel[0] = select(compare(state_.comparison, reference, texel[0]), 1, reference.like(0));
    return texel;
  }

  const ViewCode& view_;
  const SamplerCode& sampler_;
  const SamplerState& state_;
  const Format& format_;
  const Lookup& lookup_;
  unsigned axes_;
  Terms position_;  ///< In the image, or in a cube's face.
  Term layer_;      ///< Of a cube, that of its first face.
  std::optional<CubeFace> face_;
};

}  // namespace

Terms sample(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup) {
  return Sampling(view, sampler, lookup).sample();
}

Terms gather(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup,
             unsigned channel) {
  return Sampling(view, sampler, lookup).gather(channel);
}

}  // namespace wavekiln::raster
