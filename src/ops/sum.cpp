// Sum and dot product. Each pass leaves a partial sum for every run of tiles, until one is left.
// The order of additions is fixed, so a device gives the same bits every time, and no chain of
// additions is long, so long inputs stay accurate.
#include "ops/promoted.h"
#include "ops/schedule.h"
#include "support/math.h"

namespace wavekiln {
namespace {

/// Adds up, in `Total`, the element-wise products of one or two rows.
template <class Total, class Out, class First, class... Others>
void sum_tiles(Matrix<Out> out, Matrix<const First> first, Matrix<const Others>... others) {
  const auto [width, trips] = ops::sum_schedule(target(), dtype_of<Total>);
  const auto tile_count = first.tiles(1, width).cols();
  for (auto part : distribute(out.cols())) {
    Var total = zeros<Total>(1, width);
    for (auto trip : pipelined(min(tile_count - part * trips, trips))) {
      const auto load = [&, width = width, at = part * trips + trip](const auto& row) {
        return cast<Total>(row.tiles(1, width).load(0, at));
      };
      total += (load(first) * ... * load(others));
    }
    out.tiles(1, 1).store(0, part, cast<Out>(reduce_sum(total, 1)));
  }
}

/// Gives `parts` partial sums. `In` are the element types of `rows`.
template <class Total, class Out, class... In, class... Rows>
Tensor sum_pass(const Device& device, std::uint64_t parts, const Rows&... rows) {
  static const Kernel kernel{sizeof...(In) == 1 ? "sum" : "dot", &sum_tiles<Total, Out, In...>};
  Tensor out = device.empty(dtype_of<Out>, {parts});
  device.launch(kernel, out, ops::flat(rows)...);
  return out;
}

template <class Total, class Result, class... In, class... Rows>
Tensor reduce(const Tensor& first, const Rows&... others) {
  const Device device = first.device();
  const auto [width, trips] = ops::sum_schedule(device.info(), dtype_of<Total>);
  const std::uint64_t parts = ceil_div(first.size(), std::uint64_t{width} * trips);
  if (parts <= 1) return sum_pass<Total, Result, In...>(device, 1, first, others...).reshape({});
  return reduce<Total, Result, Total>(
      sum_pass<Total, Total, In...>(device, parts, first, others...));
}

}  // namespace

Tensor sum(const Tensor& a, const ReduceOptions&) {
  const Tensor numbers = a.dtype() == DType::boolean ? ops::converted(a, DType::i8) : a;
  Tensor result;
  ops::with_number(numbers.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (Float<T>) {
      result = reduce<ops::Accumulator<T>, T, T>(numbers);
    } else {
      using Wide = std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>;
      result = reduce<Wide, Wide, T>(numbers);
    }
  });
  return result;
}

Tensor dot(const Tensor& a, const Tensor& b, const ReduceOptions&) {
  if (a.shape() != b.shape()) {
    fail(ErrorCode::invalid_argument, "dot: the shapes differ: a is {}, b is {}",
         to_string(a.shape()), to_string(b.shape()));
  }
  return ops::with_promoted("dot", a, b, [](const Tensor& x, const Tensor& y) {
    Tensor result;
    ops::with_number(x.dtype(), [&]<class T>(std::type_identity<T>) {
      result = reduce<ops::Accumulator<T>, T, T, T>(x, y);
    });
    return result;
  });
}

}  // namespace wavekiln
