// Softmax along the last axis.
#include <limits>

#include "ops/promoted.h"
#include "ops/schedule.h"

namespace wavekiln {
namespace {

template <class T>
void softmax_tiles(const ops::RowSchedule& schedule, Matrix<const T> in, Matrix<T> out) {
  using Real = ops::Accumulator<T>;
  using Column = Val<Tile<Real>>;
  constexpr float lowest = -std::numeric_limits<float>::infinity();
  const auto in_tiles = in.tiles(schedule.rows, schedule.cols);
  const auto out_tiles = out.tiles(schedule.rows, schedule.cols);
  // Both keep a row that is all minus infinity from turning into NaN.
  const auto shift_for = [&](Column peak) { return select(peak == lowest, Real{0}, peak); };
  const auto scale_for = [](Column total) { return select(total == 0, Real{0}, 1 / total); };

  for (auto row : distribute(in_tiles.rows())) {
    const auto load = [&](Val<std::uint32_t> col) {
      return cast<Real>(in_tiles.load(row, col, lowest));
    };
    if (schedule.whole_rows) {
      const auto x = load(0);
      const auto powers = exp(x - shift_for(reduce_max(x, 1)));
      out_tiles.store(row, 0, cast<T>(powers * scale_for(reduce_sum(powers, 1))));
    } else {
      // One pass finds the peak and the total together, rescaling the total as the peak rises.
      Var peak = full<Real>(schedule.rows, 1, lowest);
      Var total = zeros<Real>(schedule.rows, 1);
      for (auto col : pipelined(in_tiles.cols())) {
        const auto x = load(col);
        const auto higher = max(peak, reduce_max(x, 1));
        const auto shift = shift_for(higher);
        total = total * exp(peak - shift) + reduce_sum(exp(x - shift), 1);
        peak = higher;
      }
      const auto shift = shift_for(peak);
      const auto scale = scale_for(total);
      for (auto col : pipelined(in_tiles.cols())) {
        out_tiles.store(row, col, cast<T>(exp(load(col) - shift) * scale));
      }
    }
  }
}

}  // namespace

Tensor softmax(const Tensor& a, const AxisOptions&) {
  const Tensor x = is_float(a.dtype()) ? a : ops::converted(a, promote(a.dtype(), DType::f16));
  const Device device = x.device();
  Tensor result = device.empty(x.dtype(), x.shape());
  if (x.size() == 0) return result;
  const std::uint64_t cols = x.shape().rank() == 0 ? 1 : x.shape()[x.shape().rank() - 1];
  const Shape rows{x.size() / cols, cols};
  const ops::RowSchedule schedule = ops::row_schedule(device.info(), x.dtype(), cols);
  with_type(x.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (Float<T>) {
      const auto kernel = ops::kernel_for(schedule, [&] {
        return Kernel("softmax", [schedule](Matrix<const T> in, Matrix<T> out) {
          softmax_tiles(schedule, in, out);
        });
      });
      device.launch(kernel, x.reshape(rows), result.reshape(rows));
    }
  });
  return result;
}

}  // namespace wavekiln
