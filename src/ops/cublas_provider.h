// The matrix product as cuBLAS computes it.
#pragma once

#include <wavekiln/tensor.h>

namespace wavekiln::ops {

/// Queues `c = a b` like any launch. All three are [batch, rows, cols] and have a `matrix_layout`.
/// `a` and `b` are of one type, with a batch of 1 or that of `c`, which is contiguous and of their
/// type or their accumulator's. Throws `unsupported` for another back end than `cuda` or types that
/// cuBLAS lacks, and `unavailable` if it cannot be loaded.
void multiply_with_cublas(const Tensor& a, const Tensor& b, const Tensor& c, bool tf32);

}  // namespace wavekiln::ops
