// A batch of matrix products in the terms of BLAS, on its way from an operation to a vendor's
// library.
#pragma once

#include <wavekiln/tensor.h>

#include <bit>
#include <string_view>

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

/// The `Gemm` among the `hal::Argument`s of a launch.
Gemm gemm_of(const auto& arguments) {
  GemmWords words{};
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = arguments[3 + i].bits;
  return std::bit_cast<Gemm>(words);
}

/// Queues it like a launch, on a device whose vendor's library is called `library`. The runtime
/// defines this.
void enqueue_vendor_product(std::string_view library, const Gemm& gemm, const Tensor& a,
                            const Tensor& b, const Tensor& c);

}  // namespace wavekiln
