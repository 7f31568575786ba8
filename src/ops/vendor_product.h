// The matrix product as a vendor's library computes it.
#pragma once

#include <wavekiln/ops/matmul.h>

namespace wavekiln::ops {

/// Queues `c = a b` like any launch. All three are [batch, rows, cols] and have a `matrix_layout`.
/// `a` and `b` are of one type, with a batch of 1 or that of `c`, which is contiguous and of their
/// type or their accumulator's. Throws `unsupported` for another back end than the provider's or
/// types that it lacks, and `unavailable` if it cannot be loaded.
void multiply_with_vendor(Provider provider, const Tensor& a, const Tensor& b, const Tensor& c,
                          bool tf32);

}  // namespace wavekiln::ops
