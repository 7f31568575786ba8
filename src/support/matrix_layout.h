// A tensor as the batch of matrices that a tile kernel sees.
#pragma once

#include <wavekiln/tensor.h>

#include <optional>

namespace wavekiln {

/// Of the matrices as they lie in memory, where a row's elements are neighbours. Strides count
/// elements; one that no step is ever taken along is a multiple of 16 bytes.
struct MatrixLayout {
  std::uint64_t batches = 1;
  std::uint64_t rows = 1;
  std::uint64_t cols = 1;
  std::uint64_t row_stride = 0;
  std::uint64_t batch_stride = 0;
  bool column_major = false;  ///< The tensor's matrices are the transposes of those.
  bool aligned = false;       ///< Every row starts at a multiple of 16 bytes.
};

/// Nothing for a view that has no such form.
std::optional<MatrixLayout> matrix_layout(const Tensor& tensor);

/// Whether an axis is broadcast, so that several indices name one element.
bool has_repeats(const Tensor& tensor);

}  // namespace wavekiln
