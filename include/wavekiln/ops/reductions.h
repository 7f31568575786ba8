// Operations along an axis. A device gives the same bits every time, and long sums stay accurate.
#pragma once

#include <wavekiln/ops/output.h>

namespace wavekiln {

struct ReduceOptions {
  std::optional<int> axis{};  ///< Without one, all elements give a 0-d tensor.
  bool keep_axis = false;     ///< What was reduced stays, with length 1.
  std::optional<Tensor> out{};
};

// Booleans and integers are summed and multiplied in 64 bits.
WK_API Tensor sum(const Tensor& a, const ReduceOptions& options = {});
WK_API Tensor prod(const Tensor& a, const ReduceOptions& options = {});
// A NaN wins, as in NumPy. These three throw if there is nothing to choose from.
WK_API Tensor max(const Tensor& a, const ReduceOptions& options = {});
WK_API Tensor min(const Tensor& a, const ReduceOptions& options = {});
/// The i64 index of the first greatest element; without an axis, counted in row-major order.
WK_API Tensor argmax(const Tensor& a, const ReduceOptions& options = {});

/// The sum of the products of two tensors of one shape.
WK_API Tensor dot(const Tensor& a, const Tensor& b, const ReduceOptions& options = {});

struct AxisOptions {
  int axis = -1;
  std::optional<Tensor> out{};
};
/// Running sums, each with its own element in it.
WK_API Tensor cumsum(const Tensor& a, const AxisOptions& options = {});

struct LengthOptions {
  int axis = -1;
  double epsilon = 1e-12;  ///< A shorter vector counts as this long.
  std::optional<Tensor> out{};
};
/// Divides each vector along the axis by its Euclidean length.
WK_API Tensor normalize(const Tensor& a, const LengthOptions& options = {});
/// The cosine of the angle between vectors along the axis. The operands broadcast.
WK_API Tensor cosine_similarity(const Tensor& a, const Tensor& b,
                                const LengthOptions& options = {});

struct TransposeOptions {
  int first = -2;
  int second = -1;
  std::optional<Tensor> out{};
};
/// A copy with two axes swapped. `Tensor::transposed` gives the same as a view.
WK_API Tensor transpose(const Tensor& a, const TransposeOptions& options = {});

}  // namespace wavekiln
