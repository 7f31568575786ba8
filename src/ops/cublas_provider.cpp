// Describes a product of tensors in cuBLAS's terms. That is column-major, so it sees each of our
// matrices transposed, and computes c' = b' a'.
#include "ops/cublas_provider.h"

#include <wavekiln/device.h>

#include "support/error.h"
#include "support/gemm.h"
#include "support/math.h"
#include "support/matrix_layout.h"

namespace wavekiln::ops {
namespace {

bool has_types(DType factors, DType result) {
  if (factors == DType::f16 || factors == DType::bf16) {
    return result == factors || result == DType::f32;
  }
  if (factors == DType::i8) return result == DType::i32;
  return (factors == DType::f32 || factors == DType::f64) && result == factors;
}

/// cuBLAS takes no rows that overlap, and bytes only in rows that start at multiples of four.
Tensor acceptable(const Tensor& factor) {
  const std::optional<MatrixLayout> layout = matrix_layout(factor);
  const std::uint64_t unit = factor.dtype() == DType::i8 ? 4 : 1;
  if (layout && layout->row_stride >= layout->cols && layout->row_stride <= INT32_MAX &&
      (layout->row_stride | layout->batch_stride | factor.alignment()) % unit == 0) {
    return factor;
  }
  const Shape& shape = factor.shape();
  Tensor copy = factor.device()
                    .empty(factor.dtype(), {shape[0], shape[1], round_up(shape[2], unit)})
                    .slice(2, 0, shape[2]);
  copy.copy_from(factor);
  return copy;
}

Gemm::Operand describe(const Tensor& tensor) {
  const MatrixLayout layout = matrix_layout(tensor).value();
  return {static_cast<std::uint64_t>(tensor.dtype()), layout.column_major, layout.row_stride,
          layout.batches > 1 ? layout.batch_stride : 0};
}

}  // namespace

void multiply_with_cublas(const Tensor& a, const Tensor& b, const Tensor& c, bool tf32) {
  const Device device = c.device();
  if (device.info().backend != "cuda") {
    fail(ErrorCode::unsupported, "matmul: cuBLAS works only on cuda, but the tensors are on {}",
         device.info().id);
  }
  if (!has_types(a.dtype(), c.dtype())) {
    fail(ErrorCode::unsupported,
         "matmul: cuBLAS does not multiply {} into {}; it takes f16, bf16, f32, f64, and i8 into "
         "i32",
         to_string(a.dtype()), to_string(c.dtype()));
  }
  const std::uint64_t depth = a.shape()[2];
  if (c.size() == 0) return;
  if (depth == 0) return c.copy_from(device.zeros(c.dtype(), c.shape()));
  if (std::max({c.shape()[0], c.shape()[1], c.shape()[2], depth}) > INT32_MAX - 16) {
    fail(ErrorCode::limit_exceeded, "matmul: cuBLAS takes sides up to {}, but a is {} and b is {}",
         INT32_MAX - 16, to_string(a.shape()), to_string(b.shape()));
  }
  const Tensor left = acceptable(b);
  const Tensor right = acceptable(a);
  enqueue_on_cublas({.a = describe(left),
                     .b = describe(right),
                     .c = describe(c),
                     .m = c.shape()[2],
                     .n = c.shape()[1],
                     .k = depth,
                     .batches = c.shape()[0],
                     .tf32 = tf32},
                    left, right, c);
}

}  // namespace wavekiln::ops
