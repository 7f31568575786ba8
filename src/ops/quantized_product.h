// What the kernels of `quantized_matmul` share.
#pragma once

#include "ops/activation.h"
#include "ops/blocks.h"

namespace wavekiln::ops {

/// No size is 0.
struct QuantizedProduct {
  Tensor x;  ///< [vectors, 32 * weights.blocks] of f32, f16 or bf16.
  Packed weights;
  std::optional<Tensor> bias;  ///< Its storage.
  Vec2u bias_strides;          ///< From vector to vector, and from row to row.
  Activation activation;
  Tensor out;  ///< [vectors, weights.rows], contiguous.

  [[nodiscard]] std::uint64_t vectors() const { return x.shape()[0]; }
};

/// The result for one vector of x and one row of weights.
inline Val<float> finish_sum(Val<float> sum, Word vector, Word row, const Span<const Any>& bias,
                             Val<Vec2u> strides, Activation activation) {
  return activate<float>(
      activation,
      bias.given() ? sum + bias.load<float>(vector * strides.x + row * strides.y) : sum);
}

/// For a few vectors, on a GPU and on a CPU.
void stream_blocks(const QuantizedProduct& product);
void sweep_blocks(const QuantizedProduct& product);

}  // namespace wavekiln::ops
