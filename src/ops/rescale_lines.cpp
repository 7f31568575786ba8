// A line has a centre (its peak, its mean, or none) and a spread (the sum of its deviations'
// exponentials or squares). One that fits in a tile is measured and rescaled at once. A longer one
// is measured tile by tile, the measures are merged, and a last pass rescales it.
#include "ops/rescale_lines.h"

#include <limits>

#include "ops/lines.h"
#include "ops/working_type.h"
#include "support/math.h"

namespace wavekiln::ops {
namespace {

using Index = Val<std::uint32_t>;
using In = Matrix<const Any>;
using Out = Matrix<Any>;
using Steps = Val<Vec4u>;

/// Weights that are loaded first arrive while a line is measured. More would crowd the registers.
constexpr std::uint32_t most_early_weights = 8192;

enum class Pass : std::uint8_t { whole, measure, merge, rescale };

struct Variant {
  std::string_view operation;
  Rescaling rescaling;
  Pass pass;
  LineTile tile;
  std::size_t outer_axes;
  auto operator<=>(const Variant&) const = default;
};

bool has_centre(Rescaling rescaling) {
  return rescaling == Rescaling::softmax || rescaling == Rescaling::layer_norm;
}

template <class T>
Val<Tile<T>> rounded_to(DType type, const Val<Tile<T>>& x) {
  switch (type) {
    case DType::f16: return cast<T>(cast<Float16>(x));
    case DType::bf16: return cast<T>(cast<BFloat16>(x));
    case DType::f8e4m3: return cast<T>(cast<Float8E4M3>(x));
    case DType::f8e5m2: return cast<T>(cast<Float8E5M2>(x));
    default: return x;
  }
}

/// The arithmetic on tile number `step` of a band of lines with `length` elements.
template <class T>
struct Measures {
  using Values = Val<Tile<T>>;
  static constexpr T lowest = -std::numeric_limits<T>::infinity();

  Rescaling rescaling;
  LineTiles tiles;
  Index step;
  Index length;
  bool approximate = false;

  [[nodiscard]] bool is(Rescaling which) const { return rescaling == which; }
  [[nodiscard]] T padding() const { return is(Rescaling::softmax) ? lowest : 0; }

  [[nodiscard]] Values centre(const Values& x) const {
    if (is(Rescaling::softmax)) return reduce_max(x, tiles.axis());
    if (!is(Rescaling::layer_norm)) return tiles.reduced().template all<T>(0);
    const Val count = cast<T>(min(length - step * tiles.along(), tiles.along()));
    const Values rough = reduce_sum(x, tiles.axis()) / count;
    // The sum's rounding would pass for the spread of a line that is nearly constant.
    return approximate ? rough : rough + reduce_sum(deviation(x, rough), tiles.axis()) / count;
  }

  [[nodiscard]] Values deviation(const Values& x, const Values& middle) const {
    if (is(Rescaling::layer_norm)) return select(tiles.positions(step) < length, x - middle, 0);
    if (!is(Rescaling::softmax)) return x;
    // A line that is all minus infinity must not turn into NaN.
    const Values below = x - select(middle == lowest, 0, middle);
    if constexpr (std::same_as<T, float>) {
      if (approximate) return fast::exp(below);
    }
    return exp(below);
  }

  [[nodiscard]] Values spread(const Values& deviations) const {
    return reduce_sum(is(Rescaling::softmax) ? deviations : deviations * deviations, tiles.axis());
  }

  [[nodiscard]] Values factor(const Values& total, const Val<T>& epsilon) const {
    if (is(Rescaling::softmax)) return select(total == 0, 0, 1 / total);
    if (!is(Rescaling::unit_length)) return rsqrt(total * (1 / cast<T>(length)) + epsilon);
    const Values size = sqrt(total);
    return 1 / select(size < epsilon, epsilon, size);
  }

  /// The centre and spread of a tile of measures, each of `covered` elements but for the last.
  [[nodiscard]] std::pair<Values, Values> merged(const Values& centres, const Values& spreads,
                                                 const Index& covered) const {
    const unsigned axis = tiles.axis();
    if (is(Rescaling::softmax)) {
      const Values peak = centre(centres);
      return {peak, reduce_sum(spreads * deviation(centres, peak), axis)};
    }
    if (!is(Rescaling::layer_norm)) return {centre(centres), reduce_sum(spreads, axis)};
    const Val start = min(tiles.positions(step), (length + covered - 1) / covered) * covered;
    const Values counts = cast<T>(min(length - min(start, length), covered));
    const Val count = cast<T>(min(length - step * tiles.along() * covered,
                                  min(tiles.along(), length / covered + 1) * covered));
    const Values rough = reduce_sum(counts * centres, axis) / count;
    const Values mean = rough + reduce_sum(counts * (centres - rough), axis) / count;
    return {mean, reduce_sum(spreads + counts * (centres - mean) * (centres - mean), axis)};
  }
};

template <class T>
auto merge_kernel(const Variant& variant) {
  return Kernel(variant.operation, [variant](In centres, In spreads, Out centre, Out spread,
                                             Index length, Index covered) {
    const auto body = [&](const LineTiles& tiles, const Index& plane, const Index& step) {
      const Measures<T> measures{variant.rescaling, tiles, step, length};
      const Val parts = tiles.load<T>(spreads, plane, step);
      const auto both = measures.merged(
          centres.given() ? tiles.load(centres, plane, step, measures.padding()) : parts, parts,
          covered);
      if (centre.given()) tiles.reduced().store(centre, plane, step, both.first);
      tiles.reduced().store(spread, plane, step, both.second);
    };
    distribute_lines(variant.tile, spreads.batches(), spreads,
                     LineTiles::steps_of(variant.tile, spreads), body);
  });
}

/// The pass that measures writes centres to `sum_out` and spreads to `out`.
template <class T>
auto line_kernel(const Variant& variant) {
  return Kernel(variant.operation, [variant](In a, In residual, In weight, In bias, In centres,
                                             In spreads, Out out, Out sum_out, Val<T> epsilon,
                                             Steps lengths, Steps a_steps, Steps residual_steps,
                                             Steps out_steps, Steps sum_steps) {
    const std::size_t rank = variant.outer_axes;
    const DType type = fraction_type(a.dtype());
    const Index steps =
        variant.pass == Pass::whole ? Val(1U) : LineTiles::steps_of(variant.tile, a);
    const auto body = [&](const LineTiles& tiles, const Index& plane, const Index& step) {
      const auto place = [&](const Steps& own) { return plane_of(rank, lengths, own, plane); };
      const Measures<T> measures{variant.rescaling, tiles, step,
                                 LineTiles::length_of(variant.tile, a),
                                 may_approximate(target(), type)};
      const LineTiles reduced = tiles.reduced();
      const Val given = tiles.load(a, place(a_steps), step, measures.padding());
      const auto weights = [&] { return tiles.shared().load<T>(weight, 0U, step); };
      const bool early = weight.given() && tiles.along() <= most_early_weights;
      const auto held = early ? std::optional(weights()) : std::nullopt;
      const Val x =
          residual.given()
              ? rounded_to(type, given + tiles.load<T>(residual, place(residual_steps), step))
              : given;
      const Val centre = centres.given() ? reduced.load<T>(centres, plane, 0U) : measures.centre(x);
      const Val deviation = measures.deviation(x, centre);
      const Val spread =
          spreads.given() ? reduced.load<T>(spreads, plane, 0U) : measures.spread(deviation);
      if (variant.pass == Pass::measure) {
        if (sum_out.given()) reduced.store(sum_out, plane, step, centre);
        return reduced.store(out, plane, step, spread);
      }
      const Val scaled = deviation * measures.factor(spread, epsilon);
      const Val weighted = weight.given() ? scaled * (held ? *held : weights()) : scaled;
      const Val result =
          bias.given() ? weighted + tiles.shared().load<T>(bias, 0U, step) : weighted;
      if (sum_out.given()) tiles.store(sum_out, place(sum_steps), step, x);
      tiles.store(out, place(out_steps), step, result);
    };
    // What was measured last is still in the cache.
    distribute_lines(variant.tile, plane_count(rank, lengths), a, steps, body,
                     /*upwards=*/variant.pass == Pass::rescale);
  });
}

/// A weight or a bias as the one line that stands for all.
std::optional<Tensor> as_line(const Tensor* tensor, const Planes& planes) {
  if (tensor == nullptr) return std::nullopt;
  const std::uint64_t length = planes.along().length;
  const Tensor line = tensor->broadcast_to({length});
  return planes.down ? line.reshape({length, 1}) : line;
}

template <class T>
void launch_passes(const RescaleWork& work, const Tensor& out, const Planes& planes,
                   std::uint32_t size) {
  using Maybe = std::optional<Tensor>;
  const Device device = out.device();
  const PlaneMatrix a = planes.matrix(0, &work.a);
  const PlaneMatrix residual = planes.matrix(1, work.residual);
  const PlaneMatrix target = planes.matrix(2, &out);
  const PlaneMatrix sum = planes.matrix(3, work.residual_out);
  Lines lines = Lines::of(planes);
  const LineTile tile = rescale_tile(device.info(), out.dtype(), size, lines);
  const std::uint64_t length = lines.length;

  Maybe centres;
  Maybe spreads;
  const auto launch = [&](Pass pass, const Maybe& first_out, const Maybe& second_out) {
    const Variant variant{work.operation, work.rescaling, pass, tile, planes.outer.size()};
    const bool rescales = pass != Pass::measure;
    device.launch(kernel_for(variant, [&] { return line_kernel<T>(variant); }), a.tensor,
                  residual.tensor, as_line(rescales ? work.weight : nullptr, planes),
                  as_line(rescales ? work.bias : nullptr, planes), centres, spreads, first_out,
                  second_out, work.epsilon, planes.lengths(), a.steps, residual.steps, target.steps,
                  sum.steps);
  };
  if (length <= tile.along) return launch(Pass::whole, target.tensor, sum.tensor);

  for (std::uint64_t covered = 1; covered < length;) {
    const LineTile step = covered == 1 ? tile : merge_tile(device.info(), lines);
    lines.length = ceil_div(lines.length, std::uint64_t{step.along});
    Maybe spread = new_lines(device, dtype_of<T>, lines);
    Maybe centre = has_centre(work.rescaling) ? new_lines(device, dtype_of<T>, lines) : Maybe();
    if (covered == 1) {
      launch(Pass::measure, spread, centre);
    } else {
      const Variant variant{work.operation, work.rescaling, Pass::merge, step, 0};
      device.launch(kernel_for(variant, [&] { return merge_kernel<T>(variant); }), centres, spreads,
                    centre, spread, length, covered);
    }
    centres = std::move(centre);
    spreads = std::move(spread);
    covered *= step.along;
  }
  launch(Pass::rescale, target.tensor, sum.tensor);
}

}  // namespace

void rescale_lines(const RescaleWork& work, const Tensor& out) {
  SharedAxes kept = shared_axes(out.shape(), {&work.a, work.residual, &out, work.residual_out});
  const SharedAxis along = kept.empty() ? SharedAxis{} : take_axis(kept, work.axis);
  const OperandSet given{true, work.residual != nullptr, true, work.residual_out != nullptr};
  for_line_planes(work.operation, std::move(kept), along, given, [&](const Planes& planes) {
    const std::uint32_t usual = rescale_size(out.device().info(), out.dtype(), Lines::of(planes));
    with_tuned_size(work.operation, work.a, planes, usual, [&](std::uint32_t size) {
      out.dtype() == DType::f64 ? launch_passes<double>(work, out, planes, size)
                                : launch_passes<float>(work, out, planes, size);
    });
  });
}

}  // namespace wavekiln::ops
