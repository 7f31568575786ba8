// It is defined beside `Tensor`, so that libraries without the runtime can link all of src/support.
// It runs at every launch, and so allocates nothing.
#include "support/matrix_layout.h"

#include "support/math.h"

namespace wavekiln {

std::optional<MatrixLayout> matrix_layout(const Tensor& tensor) {
  const Shape& shape = tensor.shape();
  const auto rank = static_cast<int>(shape.rank());
  const auto length = [&](int back) -> std::uint64_t {
    return back <= rank ? shape[rank - back] : 1;
  };
  const bool empty = tensor.size() == 0;

  MatrixLayout layout;
  layout.column_major = !empty && length(1) > 1 && tensor.stride(-1) != 1;
  const int along = layout.column_major ? 2 : 1;
  const int across = 3 - along;
  if (layout.column_major && length(along) > 1 && tensor.stride(-along) != 1) return std::nullopt;
  layout.rows = length(across);
  layout.cols = length(along);

  const std::uint64_t unit = 16 / size_of(tensor.dtype());
  layout.row_stride =
      layout.rows > 1 && !empty ? tensor.stride(-across) : round_up(layout.cols, unit);
  layout.batch_stride = empty ? 0 : round_up(layout.rows * layout.row_stride, unit);
  for (int back = 3; back <= rank; ++back) {
    if (length(back) > 1 && !empty) {
      if (layout.batches == 1) layout.batch_stride = tensor.stride(-back);
      if (tensor.stride(-back) != layout.batches * layout.batch_stride) return std::nullopt;
    }
    // Only a tensor with no elements can have more batches than can be counted.
    layout.batches = std::min<std::uint64_t>(layout.batches, UINT32_MAX) *
                     std::min<std::uint64_t>(length(back), UINT32_MAX);
  }
  layout.aligned =
      layout.row_stride % unit == 0 && layout.batch_stride % unit == 0 && tensor.alignment() == 16;
  return layout;
}

bool has_repeats(const Tensor& tensor) {
  for (std::size_t axis = 0; !tensor.is_contiguous() && axis < tensor.shape().rank(); ++axis) {
    if (tensor.shape()[axis] > 1 && tensor.stride(static_cast<int>(axis)) == 0) return true;
  }
  return false;
}

}  // namespace wavekiln
