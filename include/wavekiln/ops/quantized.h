// Weights in the block layouts of GGUF, and scaled 8-bit tensors.
#pragma once

#include <wavekiln/ops/matmul.h>

namespace wavekiln {

/// A row of weights is a run of blocks in a u8 tensor, byte for byte as in a GGUF file. A block
/// holds an f16 scale and 32 weights.
enum class BlockFormat : std::uint8_t {
  q8_0,  ///< 34 bytes a block.
  q4_0,  ///< 18 bytes a block.
};

/// Packs the last axis, whose length must be a multiple of 32.
WK_API Tensor quantize(const Tensor& a, BlockFormat format, const Output& options = {});
/// Unpacks the last axis, into f32 or the type of a given output.
WK_API Tensor dequantize(const Tensor& blocks, BlockFormat format, const Output& options = {});

struct QuantizedMatmulOptions {
  std::optional<Tensor> bias{};
  Activation activation = Activation::none;
  /// Of the result. Without it: that of `out`, or else that of `x`.
  std::optional<DType> dtype{};
  std::optional<Tensor> out{};
};
/// `x` of [..., k] times the transpose of n rows of k packed weights, giving [..., n]. The weights
/// are unpacked in registers, and the products are summed in f32.
WK_API Tensor quantized_matmul(const Tensor& x, const Tensor& weights, BlockFormat format,
                               const QuantizedMatmulOptions& options = {});

/// `values * scale` is near the tensor that this was made from. It keeps its two fields.
struct ScaledTensor {
  Tensor values;
  Tensor scale;  ///< f32, with length 1 along the axes that share one.
};
struct QuantizeScaledOptions {
  std::optional<int> axis{};  ///< Each vector along it gets a scale. Without it, all share one.
  std::optional<Tensor> scale_out{};  ///< Takes the scale. It may not overlap `out`.
  std::optional<Tensor> out{};        ///< Takes the values.
};
/// To i8 or an 8-bit float, scaled so that the largest magnitude is the type's. `matmul` takes the
/// scales.
WK_API ScaledTensor quantize_scaled(const Tensor& a, DType type,
                                    const QuantizeScaledOptions& options = {});

}  // namespace wavekiln
