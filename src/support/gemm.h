// A batch of matrix products in the terms of BLAS, on its way from an operation to a vendor's
// library.
#pragma once

#include <wavekiln/tensor.h>

namespace wavekiln {

/// `c = a b`, where `c` is m by n, and all are column-major. Strides count elements. It travels as
/// a launch's scalars, after the buffers of a, b and c, so it is made of 64-bit words.
struct Gemm {
  struct Operand {
    std::uint64_t type;  ///< A `DType`.
    std::uint64_t transposed;
    std::uint64_t stride;
    std::uint64_t batch_stride;
  };

  Operand a, b, c;
  std::uint64_t m, n, k;
  std::uint64_t batches;
  std::uint64_t tf32;
};

using GemmWords = std::array<std::uint64_t, sizeof(Gemm) / 8>;

/// Queues it like a launch, on a `cuda` device. The runtime defines this.
void enqueue_on_cublas(const Gemm& gemm, const Tensor& a, const Tensor& b, const Tensor& c);

}  // namespace wavekiln
