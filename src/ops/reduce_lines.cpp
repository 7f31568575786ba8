// Each pass leaves a partial result for every run of tiles, until one is left for each line. The
// order is fixed, so a device gives the same bits every time, and no chain of additions is long.
#include "ops/reduce_lines.h"

#include <limits>

#include "ops/lines.h"
#include "ops/working_type.h"
#include "support/math.h"

namespace wavekiln::ops {
namespace {

using Index = Val<std::uint32_t>;

constexpr std::uint32_t no_index = UINT32_MAX;

struct Variant {
  std::string_view operation;
  Reduction reduction;
  LineTile tile;
  std::size_t outer_axes;
  bool first;  ///< It reads the operands, and not partial results.
  bool last;
  auto operator<=>(const Variant&) const = default;
};

/// The tiles that go into one partial result, and where that goes. Between passes, argmax has a
/// value and an index, and a cosine has three sums.
struct Part {
  const Variant& variant;
  LineTiles tiles;
  std::array<Matrix<const Any>, 3> in;
  std::array<Index, 3> in_planes;
  std::array<Matrix<Any>, 3> out;
  Index out_plane;
  Index number;
  Index first_step;
  Index end_step;

  [[nodiscard]] auto steps() const { return range(first_step, end_step); }
  template <class T>
  [[nodiscard]] Val<Tile<T>> load(std::size_t which, const Index& step, T fill = 0) const {
    return tiles.load<T>(in[which], in_planes[which], step, fill);
  }
  template <class T>
  void store(std::size_t which, const Val<Tile<T>>& value) const {
    tiles.reduced().store(out[which], out_plane, number, value);
  }
};

template <class T>
void add_up(const Part& part) {
  const bool multiplies = part.variant.reduction == Reduction::product;
  const T neutral = multiplies ? 1 : 0;
  Var total = part.tiles.all<T>(neutral);
  for (auto step : part.steps()) {
    const Val x = part.load<T>(0, step, neutral);
    total = multiplies ? total * x : total + (part.in[1].given() ? x * part.load<T>(1, step) : x);
  }
  const unsigned axis = part.tiles.axis();
  part.store<T>(0, multiplies ? reduce_product(total, axis) : reduce_sum(total, axis));
}

/// Whether `x` takes the place of `best`. A NaN beats every number.
template <class T>
Val<Tile<bool>> beats(bool least, const Val<Tile<T>>& x, const Val<Tile<T>>& best) {
  if constexpr (Float<T>) {
    return (!(least ? x >= best : x <= best)) & !isnan(best);
  } else {
    return least ? x < best : x > best;
  }
}

template <class T>
Val<Tile<T>> extreme_of(bool least, const Val<Tile<T>>& x, unsigned axis) {
  const Val<Tile<T>> number = least ? reduce_min(x, axis) : reduce_max(x, axis);
  if constexpr (Float<T>) {
    const Val nans = reduce_max(cast<std::uint32_t>(isnan(x)), axis);
    return select(nans == 0, number, std::numeric_limits<T>::quiet_NaN());
  } else {
    return number;
  }
}

template <class T>
void choose(const Part& part) {
  using Limits = std::numeric_limits<T>;
  const bool least = part.variant.reduction == Reduction::min;
  const bool indexed = part.variant.reduction == Reduction::argmax;
  T worst = least ? Limits::max() : Limits::lowest();
  if constexpr (Float<T>) worst = least ? Limits::infinity() : -Limits::infinity();

  // Indices rise along a line in every pass, and what lies past its end has the highest.
  Var best = part.tiles.all<T>(worst);
  Var index = part.tiles.all<std::uint32_t>(no_index);
  for (auto step : part.steps()) {
    const Val x = part.load<T>(0, step, worst);
    const Val better = beats<T>(least, x, best);
    if (indexed) {
      const Val here =
          part.variant.first ? part.tiles.positions(step) : part.load(1, step, no_index);
      index = select(better | (step == part.first_step), here, index);
    }
    best = select(better, x, best);
  }
  const unsigned axis = part.tiles.axis();
  const Val extreme = extreme_of<T>(least, best, axis);
  if (!indexed || !part.variant.last) part.store(0, extreme);
  if (!indexed) return;
  // The extreme beats every other value, and a NaN does not beat a NaN.
  const Val found = reduce_min(select(beats<T>(least, extreme, best), no_index, index), axis);
  part.store(part.variant.last ? 0 : 1, found);
}

template <class T>
void cosine(const Part& part, const Val<T>& epsilon) {
  const bool first = part.variant.first;
  Var product = part.tiles.all<T>(0);
  Var a_square = part.tiles.all<T>(0);
  Var b_square = part.tiles.all<T>(0);
  for (auto step : part.steps()) {
    const Val x = part.load<T>(0, step);
    const Val y = part.load<T>(1, step);
    product += first ? x * y : x;
    a_square += first ? x * x : y;
    b_square += first ? y * y : part.load<T>(2, step);
  }
  const unsigned axis = part.tiles.axis();
  const std::array sums{reduce_sum(product, axis), reduce_sum(a_square, axis),
                        reduce_sum(b_square, axis)};
  if (part.variant.last) {
    part.store(0, sums[0] / max(sqrt(sums[1]), epsilon) / max(sqrt(sums[2]), epsilon));
  } else {
    for (std::size_t i = 0; i < sums.size(); ++i) part.store(i, sums[i]);
  }
}

template <class T>
void reduce_part(const Part& part, const Val<T>& epsilon) {
  switch (part.variant.reduction) {
    case Reduction::sum:
    case Reduction::product:
    case Reduction::dot: return add_up<T>(part);
    case Reduction::max:
    case Reduction::min:
    case Reduction::argmax: return choose<T>(part);
    case Reduction::cosine:
      if constexpr (Float<T>) cosine(part, epsilon);
  }
}

template <class T>
auto reduce_kernel(const Variant& variant) {
  using In = Matrix<const Any>;
  using Out = Matrix<Any>;
  using Steps = Val<Vec4u>;
  return Kernel(variant.operation, [variant](In a, In b, In c, Out x, Out y, Out z, Index trips,
                                             Val<T> epsilon, Steps lengths, Steps a_steps,
                                             Steps b_steps, Steps out_steps) {
    const std::size_t rank = variant.outer_axes;
    const Index steps = LineTiles::steps_of(variant.tile, a);
    const auto body = [&](const LineTiles& tiles, const Index& plane, const Index& number) {
      // Partial results lie plane after plane.
      const auto place = [&](bool is_operand, const Steps& own) {
        return is_operand ? plane_of(rank, lengths, own, plane) : plane;
      };
      reduce_part<T>({variant,
                      tiles,
                      {a, b, c},
                      {place(variant.first, a_steps), place(variant.first, b_steps), plane},
                      {x, y, z},
                      place(variant.last, out_steps),
                      number,
                      number * trips,
                      min(number * trips + trips, steps)},
                     epsilon);
    };
    distribute_lines(variant.tile, plane_count(rank, lengths), a,
                     variant.last        ? Val(1U)
                     : variant.tile.down ? x.rows()
                                         : x.cols(),
                     body);
  });
}

std::vector<DType> partial_types(Reduction reduction, DType type) {
  if (reduction == Reduction::argmax) return {type, DType::u32};
  return std::vector(reduction == Reduction::cosine ? 3 : 1, type);
}

void launch_passes(const ReduceWork& work, const Tensor& out, const Planes& planes,
                   const std::vector<DType>& types, std::uint32_t size) {
  using Tensors = std::array<std::optional<Tensor>, 3>;
  const Device device = out.device();
  const PlaneMatrix a = planes.matrix(0, work.a);
  const PlaneMatrix b = planes.matrix(1, work.b);
  const PlaneMatrix target = planes.matrix(2, &out, planes.down ? 1 : planes.rows.length,
                                           planes.down ? planes.cols.length : 1);

  Tensors from{a.tensor, b.tensor};
  Lines lines = Lines::of(planes);
  for (bool first = true; first || lines.length > 1; first = false) {
    const ReduceSchedule schedule = reduce_schedule(device.info(), size, lines);
    lines.length = ceil_div(lines.length, std::uint64_t{schedule.tile.along} * schedule.trips);
    const Variant variant{work.operation,      work.reduction, schedule.tile,
                          planes.outer.size(), first,          lines.length == 1};
    Tensors to{target.tensor};
    for (std::size_t i = 0; !variant.last && i < types.size(); ++i) {
      to[i] = new_lines(device, types[i], lines);
    }
    with_working_type(work.type, [&]<class T>(std::type_identity<T>) {
      device.launch(kernel_for(variant, [&] { return reduce_kernel<T>(variant); }), from[0],
                    from[1], from[2], to[0], to[1], to[2], schedule.trips,
                    static_cast<T>(work.epsilon), planes.lengths(), a.steps, b.steps, target.steps);
    });
    from = std::move(to);
  }
}

}  // namespace

void reduce_lines(const ReduceWork& work, SharedAxes kept, const SharedAxis& along,
                  const Tensor& out) {
  const std::vector<DType> types = partial_types(work.reduction, working_type(work.type));
  std::size_t bytes = 0;
  for (const DType type : types) bytes += size_of(type);
  const auto launch = [&](const Planes& planes) {
    with_tuned_size(work.operation, *work.a, planes,
                    reduce_size(out.device().info(), bytes, Lines::of(planes)),
                    [&](std::uint32_t size) { launch_passes(work, out, planes, types, size); });
  };
  for_line_planes(work.operation, std::move(kept), along, {true, work.b != nullptr}, launch);
}

}  // namespace wavekiln::ops
