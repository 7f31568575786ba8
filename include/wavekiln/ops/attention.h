// Flash attention: the scores never reach memory.
#pragma once

#include <wavekiln/ops/output.h>

namespace wavekiln {

struct AttentionOptions {
  /// A query sees no key that comes after it. The last query stands at the last key, so fewer
  /// queries than keys are the newest tokens of a cache.
  bool causal = false;
  /// Broadcasts to [..., heads, queries, keys]. Booleans say which keys are seen; floats are added
  /// to the scores.
  std::optional<Tensor> mask{};
  /// How many keys are in use: an integer for each batch, or one for all. The rest of the cache may
  /// hold anything.
  std::optional<Tensor> key_lengths{};
  std::optional<double> scale{};  ///< Without it, 1 / sqrt(width).
  std::optional<Tensor> out{};
};

/// `softmax(q k' * scale + mask) v`, for q of [..., heads, queries, width] and k and v of
/// [..., key heads, keys, width], where v may have another width. Each key head serves a run of
/// neighbouring heads. A query that sees no key gives zeros.
WK_API Tensor attention(const Tensor& q, const Tensor& k, const Tensor& v,
                        const AttentionOptions& options = {});

}  // namespace wavekiln
