// Attention as its kernels see it.
#pragma once

#include <wavekiln/tensor.h>

#include <optional>

namespace wavekiln::ops {

/// Each tensor is a batch of matrices that fits a `Matrix`, with one matrix for each head.
struct AttentionProblem {
  Tensor q;  ///< Where the heads of a group are stacked, a matrix holds the queries of them all.
  Tensor k;
  Tensor v;
  Tensor out;
  std::optional<Tensor> mask;
  std::optional<Tensor> key_lengths;  ///< With one axis.
  std::uint32_t queries = 1;          ///< Of one head.
  std::uint32_t heads = 1;            ///< Matrices of `q` in each of the caller's batches.
  bool mask_has_batches = false;      ///< Otherwise one set of masks serves all batches.
  bool mask_has_heads = false;
  bool causal = false;
  double scale = 1;
};

struct AttentionSchedule {
  std::uint32_t queries = 0;  ///< In a tile.
  std::uint32_t keys = 0;
  std::uint32_t parts = 1;  ///< Of the keys, each taken by a trip of its own.
  /// A trip takes a tile of queries from each end, so that causal trips are equally long.
  bool paired = false;
  /// The next scores are multiplied before the last weights are, for a device whose products run
  /// beside its other arithmetic.
  bool overlapped = false;
  auto operator<=>(const AttentionSchedule&) const = default;
};

/// Launches one kernel, or two if the keys are split.
void launch_attention(const AttentionProblem& problem, const AttentionSchedule& schedule);
/// Chooses the schedule, and launches.
void attend(const AttentionProblem& problem);

}  // namespace wavekiln::ops
