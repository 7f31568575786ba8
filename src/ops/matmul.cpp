// The matrix product.
#include "ops/promoted.h"

namespace wavekiln {
namespace {

/// An operand has as many batches as the result, or one that serves them all.
template <class T>
void matmul_tiles(const MmaSchedule& schedule, Matrix<const T> a, Matrix<const T> b, Matrix<T> c) {
  const auto [m, n, k] = schedule;
  const auto grid = c.tiles(m, n);
  for (auto [batch, row, col] : distribute(c.batches(), grid.rows(), grid.cols())) {
    const auto a_tiles = a.tiles(m, k, min(batch, a.batches() - 1));
    const auto b_tiles = b.tiles(k, n, min(batch, b.batches() - 1));
    Var total = zeros<ops::Accumulator<T>>(m, n);
    for (auto step : pipelined(a_tiles.cols())) {
      total = mma(a_tiles.load(row, step), b_tiles.load(step, col), total);
    }
    c.tiles(m, n, batch).store(row, col, cast<T>(total));
  }
}

/// A tensor as a batch of matrices.
struct Operand {
  Shape batch;
  std::uint64_t rows;
  std::uint64_t cols;
};

Operand as_matrices(const Shape& shape, bool is_left) {
  if (shape.rank() == 1) return {{}, is_left ? 1 : shape[0], is_left ? shape[0] : 1};
  return {std::vector(shape.begin(), shape.end() - 2), shape[shape.rank() - 2],
          shape[shape.rank() - 1]};
}

Shape followed_by(const Shape& shape, const std::vector<std::uint64_t>& more) {
  std::vector lengths(shape.begin(), shape.end());
  lengths.insert(lengths.end(), more.begin(), more.end());
  return lengths;
}

/// The operand with three axes, copied only if some of its batch axes repeat and others do not.
Tensor batched(const Tensor& tensor, const Operand& operand, const Shape& batch) {
  if (operand.batch.elements() == 1) return tensor.reshape({1, operand.rows, operand.cols});
  return ops::broadcast(tensor, followed_by(batch, {operand.rows, operand.cols}))
      .reshape({batch.elements(), operand.rows, operand.cols});
}

/// Multiplies tensors of three axes.
Tensor multiply(const Tensor& a, const Tensor& b, std::uint64_t batches) {
  const Device device = a.device();
  const std::uint64_t rows = a.shape()[1];
  const std::uint64_t depth = a.shape()[2];
  const std::uint64_t cols = b.shape()[2];
  // With one right side for all, the batch is only more rows, and no tile is left half empty.
  if (b.shape()[0] == 1 && batches > 1)
    return multiply(a.reshape({1, batches * rows, depth}), b, 1);

  Tensor c = device.empty(a.dtype(), {batches, rows, cols});
  if (c.size() == 0) return c;
  const MmaSchedule schedule = mma_schedule(device.info(), a.dtype(), {rows, cols, depth, batches});
  ops::with_number(a.dtype(), [&]<class T>(std::type_identity<T>) {
    const auto kernel = ops::kernel_for(std::array{schedule.m, schedule.n, schedule.k}, [&] {
      return Kernel("matmul", [schedule](Matrix<const T> x, Matrix<const T> y, Matrix<T> z) {
        matmul_tiles(schedule, x, y, z);
      });
    });
    device.launch(kernel, a, b, c);
  });
  return c;
}

}  // namespace

Tensor matmul(const Tensor& a, const Tensor& b, const MatmulOptions&) {
  const auto refuse = [&](std::string_view problem) {
    return Error(ErrorCode::invalid_argument, text("matmul: {}: a is {}, b is {}", problem,
                                                   to_string(a.shape()), to_string(b.shape())));
  };
  if (a.shape().rank() == 0 || b.shape().rank() == 0) throw refuse("each side needs an axis");
  const Operand left = as_matrices(a.shape(), /*is_left=*/true);
  const Operand right = as_matrices(b.shape(), /*is_left=*/false);
  if (left.cols != right.rows) throw refuse("inner sizes differ");
  const std::optional<Shape> batch = ops::broadcast_shape(left.batch, right.batch);
  if (!batch) throw refuse("the batch axes do not fit together");

  std::vector<std::uint64_t> sides;
  if (a.shape().rank() > 1) sides.push_back(left.rows);
  if (b.shape().rank() > 1) sides.push_back(right.cols);
  const Shape shape = followed_by(*batch, sides);
  return ops::with_promoted("matmul", a, b, [&](const Tensor& x, const Tensor& y) {
    if (shape.elements() == 1) return dot(ops::flat(x), ops::flat(y)).reshape(shape);
    return multiply(batched(x, left, *batch), batched(y, right, *batch), batch->elements())
        .reshape(shape);
  });
}

}  // namespace wavekiln
