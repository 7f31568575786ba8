// The layers of a transformer that stream through memory. They compute in f32 or wider.
#pragma once

#include <wavekiln/ops/reductions.h>

namespace wavekiln {

/// `exp(a)` over its sum along the axis. A row that is all minus infinity gives zeros.
WK_API Tensor softmax(const Tensor& a, const AxisOptions& options = {});

/// Both norms work along the last axis, and keep the type of floats.
struct NormOptions {
  std::optional<Tensor> weight{};  ///< A factor for each column.
  std::optional<Tensor> bias{};    ///< Added to each column.
  double epsilon = 1e-5;           ///< Added to the variance, or to the mean square.
  /// Added to `a` first. The sum is rounded to the type of `a`, and that is what is normalised.
  std::optional<Tensor> residual{};
  std::optional<Tensor> residual_out{};  ///< Takes that sum. It may be `residual` itself.
  std::optional<Tensor> out{};
};
/// `(a - mean) / sqrt(variance + epsilon) * weight + bias`
WK_API Tensor layer_norm(const Tensor& a, const NormOptions& options = {});
/// `a / sqrt(mean square + epsilon) * weight + bias`
WK_API Tensor rms_norm(const Tensor& a, const NormOptions& options = {});

struct RopeOptions {
  /// Integers that broadcast to the shape of `a` without its last axis. Without them, positions
  /// count along the axis before the last.
  std::optional<Tensor> positions{};
  Count offset = 0;  ///< Added to every position.
  double base = 10000;
  /// Neighbours are paired. Otherwise the first half of a vector is paired with the second.
  bool interleaved = false;
  Count rotated = 0;  ///< How many leading elements of a vector turn; 0 for all.
  std::optional<Tensor> out{};
};
/// Rotary position embedding: pair `i` of `n` turns by `position * base^(-i / n)`.
WK_API Tensor rope(const Tensor& a, const RopeOptions& options = {});

/// The row of `table` for each of the integers in `indices`. One that is out of range gives zeros,
/// and makes the next wait throw.
WK_API Tensor embedding(const Tensor& table, const Tensor& indices, const Output& options = {});

}  // namespace wavekiln
