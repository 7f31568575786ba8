// The one kernel behind every reduction.
#pragma once

#include "ops/planes.h"

namespace wavekiln::ops {

enum class Reduction : std::uint8_t { sum, product, max, min, argmax, dot, cosine };

struct ReduceWork {
  std::string_view operation;  ///< A string literal.
  Reduction reduction;
  DType type;  ///< Its working type is what is computed in.
  const Tensor* a = nullptr;
  const Tensor* b = nullptr;
  double epsilon = 0;  ///< The least length of a vector in a cosine.
};

/// Reduces `along`, which is not empty, for each place on `kept`. The strides are those of `a`, `b`
/// and `out`, in that order.
void reduce_lines(const ReduceWork& work, SharedAxes kept, const SharedAxis& along,
                  const Tensor& out);

}  // namespace wavekiln::ops
