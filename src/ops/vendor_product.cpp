// Describes a product of tensors in the terms of BLAS. That is column-major, so it sees each of our
// matrices transposed, and computes c' = b' a'.
#include "ops/vendor_product.h"

#include <wavekiln/device.h>

#include "support/error.h"
#include "support/gemm.h"
#include "support/math.h"
#include "support/matrix_layout.h"

namespace wavekiln::ops {
namespace {

struct Library {
  std::string_view name;
  std::string_view backend;
  bool takes_all_types = true;  ///< Otherwise only f16 and f32.
};

Library library_of(Provider provider) {
  switch (provider) {
    case Provider::cublas: return {"cuBLAS", "cuda"};
    case Provider::hipblas: return {"hipBLAS", "hip"};
    case Provider::mps: return {"Metal Performance Shaders", "metal", false};
    default: break;
  }
  fail(ErrorCode::invalid_argument, "matmul: {} is no provider", static_cast<int>(provider));
}

bool has_types(const Library& library, DType factors, DType result) {
  if (!library.takes_all_types && factors != DType::f16 && factors != DType::f32) return false;
  if (factors == DType::f16 || factors == DType::bf16) {
    return result == factors || result == DType::f32;
  }
  if (factors == DType::i8) return result == DType::i32;
  return (factors == DType::f32 || factors == DType::f64) && result == factors;
}

/// No library takes rows that overlap.
Tensor acceptable(const Tensor& factor) {
  const std::optional<MatrixLayout> layout = matrix_layout(factor);
  if (layout && layout->row_stride >= layout->cols && layout->row_stride <= INT32_MAX)
    return factor;
  Tensor copy = factor.device().empty(factor.dtype(), factor.shape());
  copy.copy_from(factor);
  return copy;
}

Gemm::Operand describe(const Tensor& tensor) {
  const MatrixLayout layout = matrix_layout(tensor).value();
  return {static_cast<std::uint64_t>(tensor.dtype()), layout.column_major, layout.row_stride,
          layout.batches > 1 ? layout.batch_stride : 0};
}

void enqueue(const Library& library, const Tensor& a, const Tensor& b, const Tensor& c, bool tf32) {
  enqueue_vendor_product(library.name,
                         {.a = describe(b),
                          .b = describe(a),
                          .c = describe(c),
                          .m = c.shape()[2],
                          .n = c.shape()[1],
                          .k = a.shape()[2],
                          .batches = c.shape()[0],
                          .tf32 = tf32},
                         b, a, c);
}

/// `a`, aligned and contiguous, with zeros added to reach these sides.
Tensor padded(const Tensor& a, std::uint64_t rows, std::uint64_t cols) {
  const Shape shape{a.shape()[0], rows, cols};
  if (a.shape() == shape && a.is_contiguous() && a.alignment() == 16) return a;
  Tensor copy = a.device().zeros(a.dtype(), shape);
  copy.slice(1, 0, a.shape()[1]).slice(2, 0, a.shape()[2]).copy_from(a);
  return copy;
}

/// cuBLAS multiplies bytes only if both factors run along the inner axis, in aligned pieces.
void multiply_bytes(const Library& library, const Tensor& a, const Tensor& b, const Tensor& c) {
  const std::uint64_t depth = round_up(a.shape()[2], 16);
  const Shape shape{c.shape()[0], c.shape()[1], round_up(c.shape()[2], 16)};
  const bool fits = c.shape() == shape && c.alignment() == 16;
  const Tensor sums = fits ? c : c.device().empty(c.dtype(), shape);
  enqueue(library, padded(a, shape[1], depth), padded(b.transposed(), shape[2], depth).transposed(),
          sums, false);
  if (!fits) c.copy_from(sums.slice(2, 0, c.shape()[2]));
}

}  // namespace

void multiply_with_vendor(Provider provider, const Tensor& a, const Tensor& b, const Tensor& c,
                          bool tf32) {
  const Library library = library_of(provider);
  const Device device = c.device();
  if (device.info().backend != library.backend) {
    fail(ErrorCode::unsupported, "matmul: {} works only on {}, but the tensors are on {}",
         library.name, library.backend, device.info().id);
  }
  if (!has_types(library, a.dtype(), c.dtype())) {
    fail(ErrorCode::unsupported, "matmul: {} does not multiply {} into {}; it takes {}",
         library.name, to_string(a.dtype()), to_string(c.dtype()),
         library.takes_all_types ? "f16, bf16, f32, f64, and i8 into i32" : "f16 and f32");
  }
  const std::uint64_t depth = a.shape()[2];
  if (c.size() == 0) return;
  if (depth == 0) return c.copy_from(device.zeros(c.dtype(), c.shape()));
  if (std::max({c.shape()[0], c.shape()[1], c.shape()[2], depth}) > INT32_MAX - 16) {
    fail(ErrorCode::limit_exceeded, "matmul: {} takes sides up to {}, but a is {} and b is {}",
         library.name, INT32_MAX - 16, to_string(a.shape()), to_string(b.shape()));
  }
  if (a.dtype() == DType::i8) return multiply_bytes(library, a, b, c);
  enqueue(library, acceptable(a), acceptable(b), c, tf32);
}

}  // namespace wavekiln::ops
