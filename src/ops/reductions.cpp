// The reductions: their axes, and the shapes and types of their results.
#include <wavekiln/ops/reductions.h>

#include "ops/reduce_lines.h"
#include "ops/working_type.h"

namespace wavekiln {
namespace {

using ops::ReduceWork;
using ops::Reduction;
using ops::SharedAxes;
using ops::SharedAxis;

/// The place of the output among the operands of `reduce_lines`.
constexpr std::size_t output = 2;

/// A flat tensor longer than this is reduced in pieces, since indices have 32 bits.
constexpr std::uint64_t longest_piece = std::uint64_t{1} << 30;

bool chooses(Reduction reduction) {
  return reduction == Reduction::max || reduction == Reduction::min ||
         reduction == Reduction::argmax;
}

Shape reduced_shape(const Shape& shape, std::optional<std::size_t> axis, bool keep_axis) {
  std::vector<std::uint64_t> lengths;
  for (std::size_t i = 0; i < shape.rank(); ++i) {
    const bool reduced = !axis || i == *axis;
    if (!reduced || keep_axis) lengths.push_back(reduced ? 1 : shape[i]);
  }
  return lengths;
}

void reduce_axis(const ReduceWork& work, const Shape& shape, std::size_t axis, const Tensor& out) {
  SharedAxes kept = ops::shared_axes(shape, {work.a, work.b});
  const SharedAxis along = ops::take_axis(kept, axis);
  const bool has_axis = out.shape().rank() == shape.rank();
  for (std::size_t i = 0; i < kept.size(); ++i) {
    kept[i].strides[output] = out.stride(static_cast<int>(has_axis && i >= axis ? i + 1 : i));
  }
  ops::reduce_lines(work, std::move(kept), along, out);
}

/// The work that finishes `work` from its partial results.
ReduceWork finishing(const ReduceWork& work, const Tensor& partial) {
  return {work.operation, work.reduction, work.type, &partial};
}

void reduce_all(const ReduceWork& work, const Tensor& out);

void reduce_in_pieces(const ReduceWork& work, const SharedAxis& along, const Tensor& out) {
  const std::uint64_t pieces = (along.length + longest_piece - 1) / longest_piece;
  const Tensor partial = out.device().empty(ops::working_type(work.type), {pieces});
  for (std::uint64_t i = 0; i < pieces; ++i) {
    const std::uint64_t first = i * longest_piece;
    const auto piece = [&](const Tensor* whole, std::size_t operand) {
      const std::uint64_t stride = along.strides[operand];
      return whole->as_strided({std::min(longest_piece, along.length - first)}, {stride},
                               first * stride);
    };
    const Tensor a = piece(work.a, 0);
    const Tensor b = work.b != nullptr ? piece(work.b, 1) : Tensor();
    reduce_all({work.operation, work.reduction, work.type, &a, work.b != nullptr ? &b : nullptr},
               partial.select(0, i));
  }
  reduce_all(finishing(work, partial), out);
}

void reduce_all(const ReduceWork& work, const Tensor& out) {
  if (work.reduction == Reduction::argmax && work.a->shape().rank() != 1) {
    // Only here does the order of the elements matter.
    const Tensor flat = work.a->reshape({work.a->size()});
    return reduce_all(finishing(work, flat), out);
  }
  SharedAxes kept = ops::merged(ops::shared_axes(work.a->shape(), {work.a, work.b}));
  if (kept.size() <= 1) {
    const SharedAxis along = kept.empty() ? SharedAxis{} : kept[0];
    if (along.length >= 2 * longest_piece && work.reduction != Reduction::argmax) {
      return reduce_in_pieces(work, along, out);
    }
    return ops::reduce_lines(work, {}, along, out);
  }
  // With gaps between the elements, the longest axis goes first.
  const auto longest = std::ranges::max_element(kept, {}, &SharedAxis::length) - kept.begin();
  const SharedAxis along = ops::take_axis(kept, static_cast<std::size_t>(longest));
  std::uint64_t size = 1;
  for (SharedAxis& axis : kept) axis.strides[output] = std::exchange(size, size * axis.length);
  const Tensor partial = out.device().empty(ops::working_type(work.type), {size});
  ops::reduce_lines(work, std::move(kept), along, partial);
  reduce_all(finishing(work, partial), out);
}

/// The operands broadcast to `shape`, and the result has `type`.
Tensor reduce(const ReduceWork& work, const Shape& shape, DType type,
              const ReduceOptions& options) {
  std::vector<ops::Input> inputs{{"a", *work.a}};
  if (work.b != nullptr) inputs.emplace_back("b", *work.b);
  std::optional<std::size_t> axis;
  if (options.axis) axis = ops::find_axis(work.operation, shape, *options.axis);
  const bool empty = (axis ? shape[*axis] : shape.elements()) == 0;
  if (empty && chooses(work.reduction)) {
    fail(ErrorCode::invalid_argument, "{}: there is nothing to choose from {}the shape {}",
         work.operation, options.axis ? text("along axis {} of ", *options.axis) : "in ",
         to_string(shape));
  }
  const ops::Result result{work.operation, std::move(inputs),
                           type,           reduced_shape(shape, axis, options.keep_axis),
                           options.out,    ops::any_view};
  return ops::produce(result, [&](const Tensor& out) {
    if (empty) {
      fill(out, work.reduction == Reduction::product ? 1 : 0);
    } else if (axis) {
      reduce_axis(work, shape, *axis, out);
    } else {
      reduce_all(work, out);
    }
  });
}

}  // namespace

Tensor sum(const Tensor& a, const ReduceOptions& options) {
  const DType type = ops::total_type(a.dtype());
  return reduce({"sum", Reduction::sum, type, &a}, a.shape(), type, options);
}

Tensor prod(const Tensor& a, const ReduceOptions& options) {
  const DType type = ops::total_type(a.dtype());
  return reduce({"prod", Reduction::product, type, &a}, a.shape(), type, options);
}

Tensor max(const Tensor& a, const ReduceOptions& options) {
  return reduce({"max", Reduction::max, a.dtype(), &a}, a.shape(), a.dtype(), options);
}

Tensor min(const Tensor& a, const ReduceOptions& options) {
  return reduce({"min", Reduction::min, a.dtype(), &a}, a.shape(), a.dtype(), options);
}

Tensor argmax(const Tensor& a, const ReduceOptions& options) {
  return reduce({"argmax", Reduction::argmax, a.dtype(), &a}, a.shape(), DType::i64, options);
}

Tensor dot(const Tensor& a, const Tensor& b, const ReduceOptions& options) {
  if (a.shape() != b.shape()) {
    fail(ErrorCode::invalid_argument, "dot: the shapes differ: a is {}, b is {}",
         to_string(a.shape()), to_string(b.shape()));
  }
  const DType both = promote(a.dtype(), b.dtype());
  const DType type = is_float8(both) ? DType::f32 : both;
  return reduce({"dot", Reduction::dot, type, &a, &b}, a.shape(), type, options);
}

Tensor cosine_similarity(const Tensor& a, const Tensor& b, const LengthOptions& options) {
  constexpr std::string_view operation = "cosine_similarity";
  ops::require_epsilon(operation, options.epsilon);
  const DType type = ops::fraction_type(promote(a.dtype(), b.dtype()));
  return reduce({operation, Reduction::cosine, type, &a, &b, options.epsilon},
                ops::shape_of_both(operation, {"a", a}, {"b", b}), type,
                {.axis = options.axis, .out = options.out});
}

}  // namespace wavekiln
