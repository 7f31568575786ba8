// The one kernel behind the operations that measure each line and then rescale it.
#pragma once

#include <wavekiln/tensor.h>

#include <optional>

namespace wavekiln::ops {

enum class Rescaling : std::uint8_t { softmax, layer_norm, rms_norm, unit_length };

struct RescaleWork {
  std::string_view operation;  ///< A string literal.
  Rescaling rescaling;
  const Tensor& a;
  std::size_t axis = 0;
  double epsilon = 0;
  const Tensor* weight = nullptr;  ///< It and the bias broadcast to the axis.
  const Tensor* bias = nullptr;
  const Tensor* residual = nullptr;
  const Tensor* residual_out = nullptr;
};

/// An output may be the same view as an input, and must not overlap one otherwise.
void rescale_lines(const RescaleWork& work, const Tensor& out);

}  // namespace wavekiln::ops
