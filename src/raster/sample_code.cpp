// A sample has the code of one filter. Further levels, and an anisotropic filter's probes, are
// trips of loops around it.
#include "raster/sample_code.h"

#include "raster/filter_code.h"
#include "raster/ycbcr_code.h"

namespace wavekiln::raster {
namespace {

using ir::Op;

/// Of a positive normal number. It is exact for powers of two, and else within 2e-4.
Term rough_log2(Term x) {
  const Term bits = x.as_signed();
  const Term fraction = ((bits & 0x7FFFFF) | x.like(1).as_signed()).as_float() - 1;
  return fma(polynomial(fraction, {.f32 = {1.43872573, -0.67778393, 0.32118886, -0.08213066}}),
             fraction, ((bits >> 23) - 127).to_float());
}

/// An anisotropic filter's probes lie evenly along a line, whose middle is the sample's position.
struct Probes {
  Term count;  ///< An f32.
  Terms step;  ///< From one to the next.
};

struct Detail {
  Term lod;  ///< With the bias, but not yet bounded.
  std::optional<Probes> probes;
};

class Sampling {
 public:
  Sampling(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup)
      : view_(view),
        sampler_(sampler),
        state_(sampler.state),
        lookup_(lookup),
        axes_(view.kind().axes),
        spot_{.position{lookup.coordinates.begin(), lookup.coordinates.begin() + axes_},
              .layer = lookup.coordinates[0].as_signed().like(0),
              .offsets = lookup.offsets,
              .reference = lookup.reference} {
    if (view.state().format.scalar() != DType::f32) {
      state_.magnify = state_.minify = state_.between_levels = Filtering::nearest;
    }
    const ImageKind kind = view.kind();
    if (kind.arrayed) {
      const Term last = max(view.size(std::nullopt).back() - 1, 0).to_float();
      spot_.layer = nearest_integer(at_most(at_least(lookup.coordinates.back(), 0), last));
    }
    if (!kind.cube) return;
    const Vector parts = spot_.face.emplace(direction()).to_face(direction());
    for (unsigned axis = 0; axis < 2; ++axis) {
      spot_.position[axis] = fma(parts[axis] / parts[2], 0.5, 0.5);
    }
    spot_.layer = spot_.layer * 6;
  }

  [[nodiscard]] Terms sample() const {
    const FilterCode filter(view_, state_, spot_);
    const Detail found = detail();
    const Term lod = bounded(found.lod);
    if (!found.probes) return filter.finish(across_levels(filter, lod));
    const Probes& probes = *found.probes;
    const auto add_probe = [&](Term trip, const Terms& mean) {
      const Term index = trip.to_float();
      Spot moved = spot_;
      for (unsigned axis = 0; axis < axes_; ++axis) {
        moved.position[axis] =
            fma(fma(probes.count - 1, -0.5, index), probes.step[axis], moved.position[axis]);
      }
      return accumulated(trip, mean, across_levels({view_, state_, moved}, lod), 1 / (index + 1));
    };
    return filter.finish(iterate(nearest_integer(probes.count), zeros(), add_probe));
  }

  [[nodiscard]] Terms query_lod() const {
    const Term lod = detail().lod;
    const Term depth = depth_at(bounded(lod));
    return {sampler_.state.between_levels == Filtering::linear ? depth : nearest_level(depth), lod};
  }

  [[nodiscard]] Terms gather(unsigned channel) const {
    const Terms& offsets = lookup_.offsets;
    const FilterCode filter(view_, state_, spot_);
    Terms corners;
    if (offsets.size() > axes_) {
      for (std::size_t i = 0; i < 8; i += 2) {
        Spot moved = spot_;
        moved.offsets = {offsets[i], offsets[i + 1]};
        const Terms first = FilterCode(view_, state_, moved).corners(view_.level())[0];
        corners.push_back(filter.finish(first)[channel]);
      }
    } else {
      const std::vector<Terms> texels = filter.corners(view_.level());
      for (const std::size_t i : {2, 3, 1, 0}) corners.push_back(filter.finish(texels[i])[channel]);
    }
    return corners;
  }

 private:
  [[nodiscard]] Vector direction() const {
    return {lookup_.coordinates[0], lookup_.coordinates[1], lookup_.coordinates[2]};
  }

  [[nodiscard]] Term real(double value) const { return spot_.position[0].like(value); }
  [[nodiscard]] Terms zeros() const { return {4, real(0)}; }

  [[nodiscard]] Term argument(Argument which) const {
    return spot_.layer.with(sampler_.parameters(which, ir::f32_type));
  }

  /// How the position changes where the coordinates change by `gradient`.
  [[nodiscard]] Terms change_of_position(const Terms& gradient) const {
    if (!spot_.face) return gradient;
    const Vector at = spot_.face->to_face(direction());
    const Vector step = spot_.face->to_face({gradient[0], gradient[1], gradient[2]});
    const Term scale = 0.5 / (at[2] * at[2]);
    return {(at[2] * step[0] - at[0] * step[2]) * scale,
            (at[2] * step[1] - at[1] * step[2]) * scale};
  }

  /// Of a change of position, in texels of the first level.
  [[nodiscard]] Term squared_length(const Terms& change) const {
    const ViewCode::Level first = view_.level();
    Term sum = real(0x1p-100);  // The logarithm stays finite.
    for (unsigned axis = 0; axis < axes_; ++axis) {
      const Term texels = change[axis] * first.sides[axis].to_float();
      sum = fma(texels, texels, sum);
    }
    return sum;
  }

  [[nodiscard]] Detail detail_of_gradients() const {
    const std::array changes{change_of_position(lookup_.gradients[0]),
                             change_of_position(lookup_.gradients[1])};
    const Term along_x = squared_length(changes[0]);
    const Term along_y = squared_length(changes[1]);
    const Term longer = at_least(along_x, along_y);
    if (!state_.anisotropic || state_.minify == Filtering::nearest) {
      return {rough_log2(longer) * 0.5};
    }
    // No probes are spent on a width of less than a texel.
    const Term width = at_least(at_most(along_x, along_y), 1);
    const Term ratio =
        at_most(at_least((longer / width).apply(Op::sqrt), 1), argument(Argument::max_anisotropy));
    Probes probes{(ratio - 0x1p-6).apply(Op::ceil)};
    const Term spacing = (ratio - 1) / (ratio * at_least(probes.count - 1, 1));
    for (unsigned axis = 0; axis < axes_; ++axis) {
      probes.step.push_back(select(along_y < along_x, changes[0][axis], changes[1][axis]) *
                            spacing);
    }
    return {rough_log2(longer / (ratio * ratio)) * 0.5, probes};
  }

  [[nodiscard]] Detail detail() const {
    Detail found{lookup_.lod.value_or(real(0))};
    if (!lookup_.lod && !lookup_.gradients[0].empty()) found = detail_of_gradients();
    Term bias = argument(Argument::lod_bias);
    if (lookup_.bias) {
      bias = at_most(at_least(bias + *lookup_.bias, -largest_lod_bias), largest_lod_bias);
    }
    found.lod = found.lod + bias;
    return found;
  }

  [[nodiscard]] Term bounded(Term lod) const {
    Term lowest = argument(Argument::min_lod);
    if (lookup_.min_lod) lowest = at_least(*lookup_.min_lod, lowest);
    return at_most(at_least(lod, lowest), argument(Argument::max_lod));
  }

  /// The place among the view's levels.
  [[nodiscard]] Term depth_at(Term lod) const {
    return at_most(at_least(lod, 0), (view_.argument(Argument::levels) - 1).to_float());
  }

  [[nodiscard]] static Term nearest_level(Term depth) { return abs((depth - 0.5).apply(Op::ceil)); }

  /// The first trip of a loop has nothing to mix with.
  [[nodiscard]] Terms accumulated(Term trip, const Terms& so_far, Terms texel, Term weight) const {
    const Terms mixed = FilterCode(view_, state_, spot_).mix(so_far, texel, weight);
    for (std::size_t i = 0; i < 4; ++i) texel[i] = select(equal(trip, 0), texel[i], mixed[i]);
    return texel;
  }

  [[nodiscard]] Terms across_levels(const FilterCode& filter, Term lod) const {
    const auto in_level = [&](std::optional<Term> number) {
      if (state_.magnify == state_.minify)
        return filter.filtered(view_.level(number), state_.minify);
      return filter.filtered(view_.level(number), Filtering::linear,
                             state_.magnify == Filtering::nearest ? lod <= 0 : 0 < lod);
    };
    if (!view_.state().mipmapped || state_.first_level_only) return in_level(std::nullopt);
    const Term depth = depth_at(lod);
    if (state_.between_levels == Filtering::nearest) {
      return in_level(nearest_integer(nearest_level(depth)));
    }
    const Term upper = nearest_integer(floor(depth));
    const Term weight = depth - floor(depth);
    const Term last = view_.argument(Argument::levels) - 1;
    return iterate(select(anywhere(0 < weight), 2, upper.like(1)), zeros(),
                   [&](Term trip, const Terms& first) {
                     return accumulated(trip, first, in_level(min(upper + trip, last)), weight);
                   });
  }

  const ViewCode& view_;
  const SamplerCode& sampler_;
  SamplerState state_;
  const Lookup& lookup_;
  unsigned axes_;
  Spot spot_;
};

}  // namespace

Terms sample(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup) {
  if (view.state().ycbcr) return sample_ycbcr(view, sampler, lookup);
  return Sampling(view, sampler, lookup).sample();
}

Terms query_lod(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup) {
  return Sampling(view, sampler, lookup).query_lod();
}

Terms gather(const ViewCode& view, const SamplerCode& sampler, const Lookup& lookup,
             unsigned channel) {
  return Sampling(view, sampler, lookup).gather(channel);
}

}  // namespace wavekiln::raster
