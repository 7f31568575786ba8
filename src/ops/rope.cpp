// Rotary position embedding. A thread turns one pair in each of a few vectors.
#include <wavekiln/ops/layers.h>

#include <numbers>

#include "ops/schedule.h"
#include "ops/working_type.h"
#include "support/math.h"

namespace wavekiln {
namespace {

using Index = Val<std::uint32_t>;
using Steps = Val<Vec4u>;
using Strides = Val<Vec2u>;

constexpr std::uint32_t usual_rows_per_thread = 4;

struct Variant {
  bool interleaved;
  bool packed;  ///< The elements of a vector are neighbours, in both operands.
  std::size_t outer_axes;
  std::uint32_t rows_per_thread;
  auto operator<=>(const Variant&) const = default;
};

/// Where there is no f64: a number below 1 in units of 2^-64. Whole turns wrap away.
using Fraction = std::uint64_t;

Fraction to_fraction(double x) { return x < 1 ? static_cast<Fraction>(x * 0x1p64) : UINT64_MAX; }

Val<Fraction> times(const Val<Fraction>& x, const Val<Fraction>& y) {
  const Val x_high = x >> 32;
  const Val y_high = y >> 32;
  return x_high * y_high + ((x_high * (y & UINT32_MAX)) >> 32) +
         ((y_high * (x & UINT32_MAX)) >> 32);
}

/// Turns for each position. `decay` is the ratio from pair to pair, or in floats its logarithm.
template <class Angle>
Val<Angle> frequency_of(const Index& pair, const Val<Angle>& decay) {
  if constexpr (Float<Angle>) {
    return exp(cast<Angle>(pair) * decay) * (std::numbers::inv_pi / 2);
  } else {
    Var<Fraction> frequency = to_fraction(std::numbers::inv_pi / 2);
    Var power = decay;
    Var rest = pair;
    WK_WHILE (rest != 0) {
      frequency = select(rest % 2 == 1, times(frequency, power), frequency);
      power = times(power, power);
      rest /= 2;
    }
    return frequency;
  }
}

/// What is left, from -1/2 to 1/2, when whole turns are dropped before any precision is.
template <class T, class Angle>
Val<T> last_turn(const Val<Angle>& turns) {
  if constexpr (Float<Angle>) {
    return cast<T>(turns - rint(turns));
  } else {
    return cast<T>(cast<std::int32_t>(turns >> 32)) * 0x1p-32;
  }
}

/// The cosine and sine of a number of turns.
template <class T, class Angle>
std::pair<Val<T>, Val<T>> direction(const Val<Angle>& turns, bool approximate) {
  const Val<T> angle = last_turn<T, Angle>(turns) * (2 * std::numbers::pi);
  if constexpr (std::same_as<T, float>) {
    if (approximate) return {fast::cos(angle), fast::sin(angle)};
  }
  return {cos(angle), sin(angle)};
}

/// `sizes` counts the rows and the pairs. Without `positions`, a position is its own place there.
template <class T, class Angle>
auto rope_kernel(const Variant& variant) {
  return Kernel(
      "rope", [variant](Span<const Any> a, Span<const Any> positions, Span<Any> out,
                        Val<Angle> decay, Val<Angle> offset, Strides sizes, Strides a_strides,
                        Strides out_strides, Strides position_strides, Steps lengths, Steps a_steps,
                        Steps out_steps, Steps position_steps) {
        const Index pair = global_id().x;
        const Index top = global_id().y * variant.rows_per_thread;
        const auto row_start = [&](const Steps& steps, const Strides& strides, const Index& row) {
          return ops::plane_of(variant.outer_axes, lengths, steps, group_id().z) + row * strides.x;
        };
        const auto places = [&](const Steps& steps, const Strides& strides, const Index& row) {
          const Index stride = variant.packed ? Val(1U) : strides.y;
          const Index first =
              row_start(steps, strides, row) + (variant.interleaved ? 2 * pair : pair) * stride;
          return std::array{first, first + (variant.interleaved ? stride : sizes.y * stride)};
        };
        WK_IF ((pair < sizes.y) & (top < sizes.x)) {
          // All loads come first, so that they are in flight together.
          std::vector<std::tuple<Val<T>, Val<T>, Val<Angle>>> loaded;
          for (std::uint32_t i = 0; i < variant.rows_per_thread; ++i) {
            const Index row = min(top + i, sizes.x - 1);
            const std::array from = places(a_steps, a_strides, row);
            const Index at = row_start(position_steps, position_strides, row);
            loaded.emplace_back(a.load<T>(from[0]), a.load<T>(from[1]),
                                positions.given() ? positions.load<Angle>(at) : cast<Angle>(at));
          }
          const Val frequency = frequency_of<Angle>(pair, decay);
          for (std::uint32_t i = 0; i < variant.rows_per_thread; ++i) {
            const auto& [x, y, position] = loaded[i];
            const auto [cosine, sine] = direction<T, Angle>(
                (position + offset) * frequency, ops::may_approximate(target(), out.dtype()));
            const std::array to = places(out_steps, out_strides, top + i);
            WK_IF (top + i < sizes.x) {
              out.store(to[0], x * cosine - y * sine);
              out.store(to[1], x * sine + y * cosine);
            }
          }
        }
      });
}

template <class T, class Angle>
void launch(const Tensor& a, const RopeOptions& options, const Tensor& out,
            const ops::Planes& planes, std::uint32_t rows_per_thread) {
  const Device device = out.device();
  const std::uint64_t pairs = planes.cols.length / 2;
  const Variant variant{options.interleaved,
                        planes.cols.strides[0] == 1 && planes.cols.strides[1] == 1,
                        planes.outer.size(), rows_per_thread};
  const std::uint64_t threads = std::bit_floor(std::min(device.info().max_group_threads, 128U));
  const std::uint64_t width = std::min(std::bit_ceil(pairs), std::min<std::uint64_t>(threads, 64));
  const std::uint64_t height = threads / width;
  const Groups grid{{ceil_div(pairs, width), ceil_div(planes.rows.length, height * rows_per_thread),
                     planes.count()},
                    {width, height}};
  const std::optional<Tensor> positions =
      options.positions ? std::optional(planes.storage(2, *options.positions)) : std::nullopt;
  const double decay = -std::log(options.base) / static_cast<double>(pairs);
  device.launch(
      ops::kernel_for(variant, [&] { return rope_kernel<T, Angle>(variant); }), grid,
      planes.storage(0, a), positions, planes.storage(1, out),
      Float<Angle> ? static_cast<Angle>(decay) : static_cast<Angle>(to_fraction(std::exp(decay))),
      static_cast<Angle>(options.offset + (positions ? 0 : planes.offsets[2])),
      Vec2u{static_cast<std::uint32_t>(planes.rows.length), static_cast<std::uint32_t>(pairs)},
      planes.strides(0), planes.strides(1), planes.strides(2), planes.lengths(), planes.steps(0),
      planes.steps(1), planes.steps(2));
}

/// The shape without its last axis.
Shape vectors_of(const Shape& shape) {
  return std::vector<std::uint64_t>(shape.begin(), shape.end() - 1);
}

void turn(const Tensor& a, const RopeOptions& options, std::uint64_t rotated, const Tensor& out) {
  ops::SharedAxes kept = ops::shared_axes(a.shape(), {&a, &out});
  ops::SharedAxis along = ops::take_axis(kept, kept.size() - 1);
  along.length = rotated;
  if (options.positions) {
    const ops::SharedAxes own = ops::shared_axes(vectors_of(a.shape()), {&*options.positions});
    for (std::size_t i = 0; i < kept.size(); ++i) kept[i].strides[2] = own[i].strides[0];
  } else if (!kept.empty()) {
    kept.back().strides[2] = 1;
  }
  ops::for_strided_planes("rope", std::move(kept), along, [&](const ops::Planes& planes) {
    const std::uint32_t usual =
        out.device().info().capabilities.scattered_writes ? usual_rows_per_thread : 1;
    ops::with_tuned_size("rope", a, planes, usual, [&](std::uint32_t rows) {
      if (out.dtype() == DType::f64) return launch<double, double>(a, options, out, planes, rows);
      // In f32 the angle at position 100,000 would be off by a hundredth.
      const Device device = out.device();
      if (device.info().supports(DType::f64))
        return launch<float, double>(a, options, out, planes, rows);
      device.info().supports(DType::u64) && options.base >= 1
          ? launch<float, Fraction>(a, options, out, planes, rows)
          : launch<float, float>(a, options, out, planes, rows);
    });
  });
}

}  // namespace

Tensor rope(const Tensor& a, const RopeOptions& options) {
  const std::uint64_t width = a.shape()[ops::find_axis("rope", a.shape(), -1)];
  const std::uint64_t rotated = options.rotated == 0 ? width : std::uint64_t{options.rotated};
  if (rotated % 2 != 0 || rotated > width) {
    fail(ErrorCode::invalid_argument,
         "rope: {} elements of each vector are to turn, but that must be an even number, and a is "
         "{}",
         rotated, to_string(a.shape()));
  }
  if (!(options.base > 0) || !std::isfinite(options.base)) {
    fail(ErrorCode::invalid_argument, "rope: base is {}, but must be finite and above 0",
         options.base);
  }
  if (options.positions && !is_integer(options.positions->dtype())) {
    fail(ErrorCode::invalid_argument, "rope: positions holds {}, but must hold integers",
         to_string(options.positions->dtype()));
  }
  const ops::Input positions{"positions", options.positions};
  ops::require_broadcast("rope", positions, vectors_of(a.shape()));
  const DType type = ops::fraction_type(a.dtype());
  const ops::Result result{"rope",      {{"a", a}, positions}, type, a.shape(),
                           options.out, ops::any_view,         true};
  return ops::produce(result, [&](const Tensor& out) {
    turn(a, options, rotated, out);
    if (rotated == width || (a.dtype() == type && a.is_same_view(out))) return;
    cast(a.slice(-1, rotated, width - rotated), type,
         {.out = out.slice(-1, rotated, width - rotated)});
  });
}

}  // namespace wavekiln
