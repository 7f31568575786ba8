// Looking up rows of a table.
#include <wavekiln/debug.h>
#include <wavekiln/ops/layers.h>

#include "ops/schedule.h"
#include "ops/working_type.h"
#include "support/matrix_layout.h"

namespace wavekiln {
namespace {

using Index = Val<std::uint32_t>;

/// One that is negative, or too wide, becomes greater than any row's.
Index index_at(const Span<const Any>& indices, const Index& place) {
  if (size_of(indices.dtype()) < 8) return indices.load<std::uint32_t>(place);
  return cast<std::uint32_t>(min(indices.load<std::uint64_t>(place), UINT32_MAX));
}

auto gather_kernel(std::uint32_t width) {
  return Kernel(
      "embedding", [width](Matrix<const Any> table, Span<const Any> indices, Matrix<Any> out) {
        const auto out_tiles = out.tiles(1, width);
        for (auto at : distribute(out_tiles)) {
          ops::with_working_type(table.dtype(), [&]<class T>(std::type_identity<T>) {
            out_tiles.store(at.row, at.col,
                            table.tiles(1, width).load<T>(index_at(indices, at.row), at.col));
          });
        }
      });
}

/// A kernel of its own, since a failed assertion ends the work of its thread.
void check_indices(Span<const Any> indices, Index rows) {
  const Index place = global_id().x;
  WK_IF (place < indices.size()) {
    ops::with_working_type(indices.dtype(), [&]<class T>(std::type_identity<T>) {
      const Val in_range = index_at(indices, place) < rows;
      WK_ASSERT(in_range, "index {} at place {} is not among the table's {} rows",
                indices.load<T>(place), place, rows);
    });
  }
}

}  // namespace

Tensor embedding(const Tensor& table, const Tensor& indices, const Output& options) {
  if (table.shape().rank() != 2) {
    fail(ErrorCode::invalid_argument, "embedding: table is {}, but must have two axes",
         to_string(table.shape()));
  }
  if (!is_integer(indices.dtype())) {
    fail(ErrorCode::invalid_argument, "embedding: indices holds {}, but must hold integers",
         to_string(indices.dtype()));
  }
  const std::uint64_t width = table.shape()[1];
  std::vector<std::uint64_t> lengths(indices.shape().begin(), indices.shape().end());
  lengths.push_back(width);
  const Shape rows{indices.size(), width};
  const auto takes_view = [&](const Tensor& out) {
    return out.can_view_as(rows) && matrix_layout(out.reshape(rows));
  };
  const ops::Result result{"embedding",   {{"table", table}, {"indices", indices}},
                           table.dtype(), lengths,
                           options.out,   takes_view};
  return ops::produce(result, [&](const Tensor& out) {
    const Device device = out.device();
    const Tensor places = indices.contiguous();
    const Tensor source = ops::as_bits(ops::as_matrix(table));
    const ops::Planes planes{.rows = {places.size()}, .cols = {width}};
    const std::uint32_t usual = ops::element_size(device.info(), table.dtype(), planes);
    ops::with_tuned_size("embedding", table, planes, usual, [&](std::uint32_t size) {
      const auto tile =
          static_cast<std::uint32_t>(std::bit_ceil(std::min<std::uint64_t>(width, size)));
      device.launch(ops::kernel_for(tile, [&] { return gather_kernel(tile); }), source, places,
                    ops::as_bits(out.reshape(rows)));
    });
    if (!device.info().capabilities.reports) return;
    static const Kernel check{"embedding", &check_indices};
    device.launch(check, Threads{places.size()}, places, table.shape()[0]);
  });
}

}  // namespace wavekiln
