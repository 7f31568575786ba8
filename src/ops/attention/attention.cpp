// `attention`: checks the operands, and brings them into the form of an `AttentionProblem`.
#include <wavekiln/ops/attention.h>

#include <cfloat>
#include <cmath>

#include "ops/attention/problem.h"
#include "ops/operands.h"
#include "support/matrix_layout.h"

namespace wavekiln {
namespace {

using Lengths = std::vector<std::uint64_t>;

/// With fewer queries a head would leave most of a tile empty, so the heads of a group are stacked,
/// and their keys are read once.
constexpr std::uint64_t few_queries = 32;
/// A tile holds whole vectors.
constexpr std::uint64_t widest = 1024;

struct Sizes {
  Shape batch;
  std::uint64_t heads;
  std::uint64_t key_heads;
  std::uint64_t queries;
  std::uint64_t keys;

  /// [batch..., count, rows, cols]
  [[nodiscard]] Shape of(std::uint64_t count, std::uint64_t rows, std::uint64_t cols) const {
    Lengths lengths(batch.begin(), batch.end());
    lengths.insert(lengths.end(), {count, rows, cols});
    return lengths;
  }
};

std::uint64_t from_end(const Shape& shape, std::size_t back) {
  return back <= shape.rank() ? shape[shape.rank() - back] : 1;
}

Sizes sizes_of(const Shape& q, const Shape& k, const Shape& v) {
  const auto require = [&](bool holds, std::string_view problem) {
    if (holds) return;
    fail(ErrorCode::invalid_argument, "attention: {}: q is {}, k is {}, v is {}", problem,
         to_string(q), to_string(k), to_string(v));
  };
  require(std::min({q.rank(), k.rank(), v.rank()}) >= 2, "each needs two axes or more");
  require(from_end(q, 1) == from_end(k, 1), "the widths of q and k differ");
  require(from_end(k, 2) == from_end(v, 2) && from_end(k, 3) == from_end(v, 3),
          "k and v differ in their keys or heads");
  require(from_end(q, 3) == 0 || (from_end(k, 3) != 0 && from_end(q, 3) % from_end(k, 3) == 0),
          "the heads of q are no multiple of those of k");
  if (std::max(from_end(q, 1), from_end(v, 1)) > widest) {
    fail(ErrorCode::limit_exceeded, "attention: widths go up to {}: q is {}, v is {}", widest,
         to_string(q), to_string(v));
  }
  std::optional<Shape> batch = Shape{};
  for (const Shape* shape : {&q, &k, &v}) {
    if (batch && shape->rank() > 3)
      batch = ops::broadcast_shape(*batch, Lengths(shape->begin(), shape->end() - 3));
  }
  require(batch.has_value(), "the batch axes do not fit together");
  return {batch.value_or(Shape{}), from_end(q, 3), from_end(k, 3), from_end(q, 2), from_end(k, 2)};
}

void check_options(const AttentionOptions& options, const Sizes& sizes, DType type) {
  const auto require_broadcast = [](std::string_view name, const Shape& from, const Shape& to) {
    if (ops::broadcast_shape(from, to) == to) return;
    fail(ErrorCode::invalid_argument, "attention: {} is {}, which does not broadcast to {}", name,
         to_string(from), to_string(to));
  };
  if (options.mask && is_integer(options.mask->dtype())) {
    fail(ErrorCode::invalid_argument,
         "attention: the mask holds {}; cast it to bool if it says which keys are seen, or to a "
         "float type if it is to be added to the scores",
         to_string(options.mask->dtype()));
  }
  if (options.mask)
    require_broadcast("the mask", options.mask->shape(),
                      sizes.of(sizes.heads, sizes.queries, sizes.keys));
  if (options.scale && !(std::abs(*options.scale) <= (type == DType::f64 ? DBL_MAX : FLT_MAX))) {
    fail(ErrorCode::invalid_argument, "attention: the scale is {}, but must be finite in {}",
         *options.scale, type == DType::f64 ? "f64" : "f32");
  }
  if (!options.key_lengths) return;
  if (!is_integer(options.key_lengths->dtype())) {
    fail(ErrorCode::invalid_argument, "attention: key_lengths holds {}, not integers",
         to_string(options.key_lengths->dtype()));
  }
  if (options.key_lengths->size() != 1)
    require_broadcast("key_lengths", options.key_lengths->shape(), sizes.batch);
}

/// `stacked` heads go into each matrix.
void set_mask(ops::AttentionProblem& problem, const Tensor& mask, const Sizes& sizes,
              std::uint64_t stacked) {
  Tensor whole = mask.broadcast_to(sizes.of(sizes.heads, sizes.queries, sizes.keys));
  if (whole.size() == 0) return;
  problem.mask_has_heads = whole.stride(-3) != 0 && sizes.heads > stacked;
  if (!problem.mask_has_heads) whole = whole.slice(-3, 0, stacked);
  for (int axis = 0; axis < static_cast<int>(sizes.batch.rank()); ++axis) {
    problem.mask_has_batches |= sizes.batch[axis] > 1 && whole.stride(axis) != 0;
  }
  while (!problem.mask_has_batches && whole.shape().rank() > 3) whole = whole.select(0, 0);
  const std::uint64_t rows = stacked * sizes.queries;
  problem.mask =
      ops::as_matrix(whole.reshape({whole.size() / rows / sizes.keys, rows, sizes.keys}));
}

}  // namespace

Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v,
                 const AttentionOptions& options) {
  const std::vector<ops::Input> inputs{{"q", q},
                                       {"k", k},
                                       {"v", v},
                                       {"the mask", options.mask},
                                       {"key_lengths", options.key_lengths}};
  ops::common_device("attention", inputs);
  const Sizes sizes = sizes_of(q.shape(), k.shape(), v.shape());
  const DType common = promote(promote(q.dtype(), k.dtype()), v.dtype());
  const DType type = is_float(common) && !is_float8(common) ? common : promote(common, DType::f16);
  check_options(options, sizes, type);
  const std::uint64_t width = from_end(q.shape(), 1);
  const std::uint64_t value_width = from_end(v.shape(), 1);
  const bool has_heads = std::max({q.shape().rank(), k.shape().rank(), v.shape().rank()}) > 2;
  const Shape shape = has_heads ? sizes.of(sizes.heads, sizes.queries, value_width)
                                : Shape{sizes.queries, value_width};
  ops::require_reach("attention", inputs, shape);

  const std::uint64_t batches = sizes.batch.elements();
  const std::uint64_t stacked =
      sizes.queries <= few_queries && sizes.heads != 0 ? sizes.heads / sizes.key_heads : 1;
  const Shape three{batches * sizes.heads / stacked, stacked * sizes.queries, value_width};
  const auto takes_view = [&](const Tensor& out) {
    return out.can_view_as(three) && matrix_layout(out.reshape(three)) && ops::is_within_reach(out);
  };
  return ops::produce(
      {"attention", inputs, type, shape, options.out, takes_view}, [&](const Tensor& out) {
        const auto matrices = [&](const Tensor& tensor, std::uint64_t heads, std::uint64_t rows,
                                  std::uint64_t together) {
          const std::uint64_t cols = from_end(tensor.shape(), 1);
          return ops::as_matrix(ops::converted(tensor, type)
                                    .broadcast_to(sizes.of(heads, rows, cols))
                                    .reshape({batches * heads / together, together * rows, cols}));
        };
        ops::AttentionProblem problem{
            .q = matrices(q, sizes.heads, sizes.queries, stacked),
            .k = matrices(k, sizes.key_heads, sizes.keys, 1),
            .v = matrices(v, sizes.key_heads, sizes.keys, 1),
            .out = out.reshape(three),
            .queries = static_cast<std::uint32_t>(sizes.queries),
            .heads = static_cast<std::uint32_t>(sizes.heads / stacked),
            .causal = options.causal,
            .scale =
                options.scale.value_or(1 / std::sqrt(std::max(static_cast<double>(width), 1.0)))};
        if (options.mask) set_mask(problem, *options.mask, sizes, stacked);
        if (const std::optional<Tensor>& lengths = options.key_lengths) {
          const Tensor each = lengths->size() == 1 ? *lengths : lengths->broadcast_to(sizes.batch);
          problem.key_lengths = each.contiguous().reshape({each.size()});
        }
        ops::attend(problem);
      });
}

}  // namespace wavekiln
