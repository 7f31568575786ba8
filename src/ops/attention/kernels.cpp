// Flash attention. A tile of queries walks over the keys, and keeps for each query the highest
// score so far, and the sums of the weights and of the weighted values relative to it. Where
// threads cannot share a tile, all scores are written out instead, for `softmax` and `matmul`.
#include <wavekiln/ops/layers.h>
#include <wavekiln/ops/matmul.h>
#include <wavekiln/struct.h>

#include <cmath>
#include <limits>
#include <numbers>

#include "ops/attention/problem.h"
#include "ops/operands.h"
#include "support/math.h"

namespace wavekiln::ops {
namespace {

using In = Matrix<const Any>;
using Out = Matrix<Any>;
using Index = Val<std::uint32_t>;
constexpr float lowest = -std::numeric_limits<float>::infinity();

struct Counts {
  std::uint32_t queries, heads, parts, mask_batch_step, mask_head_step;
};
WK_STRUCT(Counts, queries, heads, parts, mask_batch_step, mask_head_step);

enum class Pass : std::uint8_t {
  whole,
  scores,  ///< Scaled and masked.
  values,  ///< With zeros beyond each batch's length.
};

/// What a kernel is traced for, besides its arguments' types and layouts.
struct Variant {
  AttentionSchedule schedule;  ///< Its `parts` says only whether there are several.
  std::uint32_t width;         ///< Of a tile of q and k.
  std::uint32_t value_width;
  bool causal;
  bool stacked;
  /// The scale is applied with the shift, in one instruction, and powers are approximate ones of 2.
  bool quick;
  Pass pass = Pass::whole;
  auto operator<=>(const Variant&) const = default;
};

template <class Real>
Val<Tile<Real>> power(bool quick, Val<Tile<Real>> x) {
  return quick ? fast::exp2(x) : exp(x);
}

/// Keeps a row that is all minus infinity from turning into NaN.
template <class Real>
Val<Tile<Real>> shift_for(Val<Tile<Real>> level) {
  return select(level == lowest, 0, level);
}

template <class Real>
Val<Tile<Real>> normalised(Val<Tile<Real>> sums, Val<Tile<Real>> total) {
  return select(total == 0, 0, sums * (1 / total));
}

template <class Real>
struct Arguments {
  Val<Counts> counts;
  Val<Real> scale;         ///< If quick, times log2(e).
  Val<Real> coarse_scale;  ///< The power of two at or above that.
  In q, k, v, mask;
  Span<const Any> key_lengths;
  Out out, levels, totals;  ///< The last two only if the keys are split.
};

/// One tile of queries on its way over its part of the keys.
template <class T, class Real = Accumulator<T>>
class Walk {
  using Reals = Val<Tile<Real>>;

 public:
  Walk(const Variant& variant, const Arguments<Real>& given, Index head, Index row)
      : variant_(variant),
        given_(given),
        m_(variant.schedule.queries),
        n_(variant.schedule.keys),
        head_(head),
        key_head_(head / (given.q.batches() / given.k.batches())),
        row_(row),
        length_(key_length()),
        peak_(full<Real>(m_, 1, lowest)),
        total_(zeros<Real>(m_, 1)),
        sums_(zeros<Real>(m_, variant.value_width)) {}

  [[nodiscard]] Reals masked_scores(Index step) const {
    return masked(scores(queries(), step), step, length_);
  }

  /// Beyond its length a cache may hold NaNs, which no weight of zero would cancel.
  [[nodiscard]] Val<Tile<T>> values(Index step, bool may_end) const {
    const auto tile = given_.v.tiles(n_, variant_.value_width, key_head_).template load<T>(step, 0);
    if (!may_end || !given_.key_lengths.given()) return tile;
    return select(iota(n_, 1, 0) + step * n_ < length_, tile, 0);
  }

  void run(Index part) {
    const Index last_row =
        variant_.stacked ? given_.counts.queries - 1 : min(row_ * m_ + m_, given_.q.rows()) - 1;
    const Index steps = (keys_seen_by(last_row) + (n_ - 1)) / n_;
    const Index parts = variant_.schedule.parts > 1 ? Index(given_.counts.parts) : Index(1);
    const Index each = (steps + parts - 1) / parts;
    const Index first = min(part * each, steps);
    const Index count = min(steps - first, each);
    const Index end = select(count == 0, 0, (first + count) * n_);
    const auto q = queries();
    variant_.schedule.overlapped ? walk_overlapped(q, first, count, end)
                                 : walk(q, first, count, end);

    const Index place = head_ * parts + part;
    const auto out = given_.out.tiles(m_, variant_.value_width, place);
    if (!given_.totals.given()) {
      out.store(row_, 0, normalised<Real>(sums_, total_));
      return;
    }
    out.store(row_, 0, sums_);
    given_.levels.tiles(m_, 1, place).store(row_, 0, level_of(peak_));
    given_.totals.tiles(m_, 1, place).store(row_, 0, total_);
  }

 private:
  void walk(Val<Tile<T>> q, Index first, Index count, Index end) {
    for (auto i : pipelined(count)) {
      const auto [weights, decay] = weigh(masked(scores(q, first + i), first + i, end));
      sums_ = mma(cast<T>(weights), values(first + i, /*may_end=*/true), sums_ * decay);
    }
  }

  /// With no steps at all it still takes one, in which every key is masked.
  void walk_overlapped(Val<Tile<T>> q, Index first, Index count, Index end) {
    Var waiting = cast<T>(weigh(masked(scores(q, first), first, end)).first);
    const Index more = max(count, 1) - 1;
    for (auto i : pipelined(more)) {
      const Reals next = scores(q, first + i + 1);
      const Reals sums = mma(waiting, values(first + i, /*may_end=*/false), sums_);
      const auto [weights, decay] = weigh(masked(next, first + i + 1, end));
      sums_ = sums * decay;
      waiting = cast<T>(weights);
    }
    sums_ = mma(waiting, values(first + more, /*may_end=*/true), sums_);
  }

  [[nodiscard]] Val<Tile<T>> queries() const {
    return given_.q.tiles(m_, variant_.width, head_).template load<T>(row_, 0);
  }

  [[nodiscard]] Index key_length() const {
    const Span<const Any>& lengths = given_.key_lengths;
    if (!lengths.given()) return given_.k.rows();
    const Index batch = min(head_ / given_.counts.heads, lengths.size() - 1);
    // f32 would round long ones, and not every device has 64-bit integers.
    return with_type(lengths.dtype(), [&]<class L>(std::type_identity<L>) -> Index {
      using Wide = std::conditional_t<std::integral<L> && sizeof(L) >= 4, L, std::int32_t>;
      return cast<std::uint32_t>(clamp(lengths.load<Wide>(batch), 0, cast<Wide>(given_.k.rows())));
    });
  }

  /// For a query's number, or a tile of them.
  template <class Number>
  [[nodiscard]] Val<Number> keys_seen_by(Val<Number> query) const {
    const Index queries = given_.counts.queries;
    if (!variant_.causal) return query * 0 + length_;
    return min(max(query + length_ + 1, queries) - queries, length_);
  }

  [[nodiscard]] Reals scores(Val<Tile<T>> q, Index step) const {
    const auto keys = given_.k.tiles(n_, variant_.width, key_head_).template load<T>(step, 0);
    return mma(q, transposed(keys), zeros<Real>(m_, n_));
  }

  /// Keys from `end` on are not this trip's.
  [[nodiscard]] Reals masked(Reals raw, Index step, Index end) const {
    Var x = variant_.quick ? raw : raw * given_.scale;
    if (given_.mask.given()) {
      const Index heads = given_.counts.heads;
      const auto mask = given_.mask.tiles(m_, n_,
                                          head_ / heads * given_.counts.mask_batch_step +
                                              head_ % heads * given_.counts.mask_head_step);
      x = given_.mask.dtype() == DType::boolean
              ? select(mask.template load<bool>(row_, step), x, lowest)
              : x + mask.template load<Real>(row_, step);
    }
    // Most tiles lie wholly before the first query's last key.
    const Index top = row_ * m_;
    WK_IF (step * n_ + n_ > min(keys_seen_by(variant_.stacked ? Index(0) : top), end)) {
      const auto rows = iota(m_, 1, 0) + top;
      const auto limit =
          min(keys_seen_by(variant_.stacked ? rows % given_.counts.queries : rows), end);
      x = select(iota(1, n_, 1) < max(limit, step * n_) - step * n_, x, lowest);
    }
    return x;
  }

  /// The rounding of a huge product would overflow the power. One with a power of two is exact, and
  /// such scores are themselves uncertain by more than it changes them.
  [[nodiscard]] Reals scale_at(Reals peak) const {
    return select(abs(peak * given_.scale) < 0x1p24F, given_.scale, given_.coarse_scale);
  }

  /// What the weights are relative to. Working it out again saves registers.
  [[nodiscard]] Reals level_of(Reals peak) const {
    return variant_.quick ? peak * scale_at(peak) : peak;
  }

  /// Gives the weights, and the factor by which all earlier ones shrink.
  std::pair<Reals, Reals> weigh(Reals x) {
    const bool quick = variant_.quick;
    const Reals peak = max(peak_, reduce_max(x, 1));
    const Reals level = level_of(peak);
    const Reals shift = shift_for(level);
    const Reals weights = power(quick, quick ? fma(x, scale_at(peak), -shift) : x - shift);
    // The minimum only keeps the old level from being fused into the difference, unrounded.
    const Reals decay = power<Real>(quick, min(level_of(peak_), level) - shift);
    total_ = total_ * decay + reduce_sum(weights, 1);
    peak_ = peak;
    return {weights, decay};
  }

  const Variant& variant_;
  const Arguments<Real>& given_;
  std::uint32_t m_;
  std::uint32_t n_;
  Index head_;
  Index key_head_;
  Index row_;
  Index length_;
  Var<Tile<Real>> peak_;
  Var<Tile<Real>> total_;
  Var<Tile<Real>> sums_;
};

template <class T>
void attend_tiles(const Variant& variant, const Arguments<Accumulator<T>>& given) {
  const Index parts = variant.schedule.parts > 1 ? Index(given.counts.parts) : Index(1);
  const Index rows = given.q.tiles(variant.schedule.queries, variant.width).rows();
  const bool paired = variant.schedule.paired;
  for (auto [head, index, part] :
       distribute(given.q.batches(), paired ? (rows + 1) / 2 : rows, parts)) {
    // The longest walks start first.
    const Index row = rows - 1 - index;
    if (!paired) {
      Walk<T>(variant, given, head, row).run(part);
    } else {
      for (auto end : range(select(row == index, Index(1), 2)))
        Walk<T>(variant, given, head, select(end == 0, row, index)).run(part);
    }
  }
}

template <class T>
void write_out(const Variant& variant, const Arguments<Accumulator<T>>& given) {
  const bool scores = variant.pass == Pass::scores;
  const std::uint32_t rows = scores ? variant.schedule.queries : variant.schedule.keys;
  const std::uint32_t cols = scores ? variant.schedule.keys : variant.value_width;
  const auto grid = given.out.tiles(rows, cols);
  for (auto [batch, row, col] : distribute(given.out.batches(), grid.rows(), grid.cols())) {
    const Walk<T> walk(variant, given, batch * (given.q.batches() / given.out.batches()), row);
    const auto out = given.out.tiles(rows, cols, batch);
    scores ? out.store(row, col, walk.masked_scores(col))
           : out.store(row, col, walk.values(row, /*may_end=*/true));
  }
}

/// `write` runs a pass into its tensor.
void attend_in_passes(const AttentionProblem& problem, DType real,
                      const std::function<void(Pass, const Tensor&)>& write) {
  const Device device = problem.q.device();
  const Shape& shape = problem.out.shape();
  const std::uint64_t key_heads = problem.v.shape()[0];
  const std::uint64_t keys = problem.v.shape()[1];
  const Tensor scores = device.empty(real, {shape[0], shape[1], keys});
  write(Pass::scores, scores);
  const Tensor values =
      problem.key_lengths ? device.empty(problem.v.dtype(), problem.v.shape()) : problem.v;
  if (problem.key_lengths) write(Pass::values, values);
  const Tensor weights =
      softmax(scores).reshape({key_heads, shape[0] / key_heads * shape[1], keys});
  problem.out.copy_from(matmul(weights, values, {.dtype = problem.out.dtype()}).reshape(shape));
}

/// Weighs each part's sums by how far its peak lies below the highest.
template <class Real>
void join_parts(std::uint32_t m, std::uint32_t width, bool quick, In sums, In levels, In totals,
                Out out) {
  const Index parts = sums.batches() / out.batches();
  for (auto [head, row] : distribute(out.batches(), out.tiles(m, width).rows())) {
    const auto load = [&, first = head * parts](const In& matrix, std::uint32_t cols, Index part) {
      return matrix.tiles(m, cols, first + part).template load<Real>(row, 0);
    };
    Var level = full<Real>(m, 1, lowest);
    for (auto part : pipelined(parts)) level = max(level, load(levels, 1, part));
    const auto shift = shift_for<Real>(level);
    Var total = zeros<Real>(m, 1);
    Var joined = zeros<Real>(m, width);
    for (auto part : pipelined(parts)) {
      const auto weight = power(quick, load(levels, 1, part) - shift);
      total += weight * load(totals, 1, part);
      joined += select(weight == 0, 0, weight * load(sums, width, part));
    }
    out.tiles(m, width, head).store(row, 0, normalised<Real>(joined, total));
  }
}

template <class T, class Real = Accumulator<T>>
auto attention_kernel(const Variant& variant) {
  return Kernel("attention", [variant](Val<Counts> numbers, Val<Real> scale, Val<Real> coarse, In q,
                                       In k, In v, In mask, Span<const Any> lengths, Out out,
                                       Out levels, Out totals) {
    (variant.pass == Pass::whole ? attend_tiles<T> : write_out<T>)(variant, {numbers, scale, coarse,
                                                                             q, k, v, mask, lengths,
                                                                             out, levels, totals});
  });
}

template <class T>
void launch_as(const AttentionProblem& problem, Variant variant, const Counts& counts) {
  using Real = Accumulator<T>;
  const Device device = problem.q.device();
  const double scale = problem.scale * (variant.quick ? std::numbers::log2e : 1);
  const double coarse = variant.quick ? std::exp2(std::ceil(std::log2(scale))) : 1;
  const auto launch = [&](const Tensor& out, const std::optional<Tensor>& levels,
                          const std::optional<Tensor>& totals) {
    device.launch(kernel_for(variant, [&] { return attention_kernel<T>(variant); }), counts, scale,
                  coarse, problem.q, problem.k, problem.v, problem.mask, problem.key_lengths, out,
                  levels, totals);
  };
  if (!device.info().capabilities.barriers) {
    return attend_in_passes(problem, dtype_of<Real>, [&](Pass pass, const Tensor& out) {
      variant.pass = pass;
      launch(out, std::nullopt, std::nullopt);
    });
  }
  if (counts.parts == 1) return launch(problem.out, std::nullopt, std::nullopt);

  const Shape& shape = problem.out.shape();
  const auto partial = [&](std::uint64_t cols) {
    return device.empty(dtype_of<Real>, {shape[0] * counts.parts, shape[1], cols});
  };
  const Tensor sums = partial(shape[2]);
  const Tensor levels = partial(1);
  const Tensor totals = partial(1);
  launch(sums, levels, totals);
  const auto join = kernel_for(std::pair(variant.value_width, variant.quick), [&] {
    return Kernel("attention_join",
                  [width = variant.value_width, quick = variant.quick](In a, In b, In c, Out d) {
                    join_parts<Real>(4, width, quick, a, b, c, d);
                  });
  });
  device.launch(join, sums, levels, totals, problem.out);
}

}  // namespace

void launch_attention(const AttentionProblem& problem, const AttentionSchedule& schedule) {
  const DType type = problem.q.dtype();
  const auto width_of = [](const Tensor& tensor) {
    return static_cast<std::uint32_t>(round_up(std::max<std::uint64_t>(tensor.shape()[2], 1), 16));
  };
  const bool adds_mask = problem.mask && problem.mask->dtype() != DType::boolean;
  const Device device = problem.q.device();
  Variant variant{.schedule = schedule,
                  .width = width_of(problem.q),
                  .value_width = width_of(problem.v),
                  .causal = problem.causal,
                  .stacked = problem.queries != problem.q.shape()[1],
                  .quick = device.info().is_gpu() && device.info().capabilities.barriers &&
                           size_of(type) == 2 && !adds_mask && problem.scale > 0x1p-20 &&
                           problem.scale < 0x1p20};
  variant.schedule.parts = std::min(schedule.parts, 2U);
  const std::uint32_t head_step = problem.mask_has_heads ? 1 : 0;
  const Counts counts{problem.queries, problem.heads, schedule.parts,
                      problem.mask_has_batches ? std::max(head_step * problem.heads, 1U) : 0,
                      head_step};
  with_one_of<Float16, BFloat16, float, double>(
      type, [&]<class T>(std::type_identity<T>) { launch_as<T>(problem, variant, counts); });
}

}  // namespace wavekiln::ops
