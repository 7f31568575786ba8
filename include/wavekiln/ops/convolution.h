// The layers of an image network. An image tensor is [batch, channels, height, width], or lacks the
// batch. One whose channels lie together in memory is passed as a permuted view.
#pragma once

#include <wavekiln/ops/matmul.h>

namespace wavekiln {

/// A size down and across; one number serves for both.
struct Size2 {
  template <Integer T>
  constexpr Size2(T both) : height(Count(both)), width(Count(both)) {}
  constexpr Size2(Count down, Count across) : height(down), width(across) {}

  std::uint64_t height;
  std::uint64_t width;
};

struct Conv2dOptions {
  Size2 stride = 1;
  Size2 padding = 0;  ///< Zeros on each side.
  Size2 dilation = 1;
  Count groups = 1;
  std::optional<Tensor> bias{};  ///< One for each output channel.
  Activation activation = Activation::none;
  std::optional<Tensor> out{};
};
/// Cross-correlation with weights of [output channels, channels / groups, height, width].
WK_API Tensor conv2d(const Tensor& input, const Tensor& weight, const Conv2dOptions& options = {});

struct PoolOptions {
  std::optional<Size2> stride{};  ///< Without it, the window's size.
  Size2 padding = 0;              ///< At most half the window.
  bool count_padding = true;      ///< An average divides by the whole window, padding included.
  std::optional<Tensor> out{};
};
/// The greatest element of each window.
WK_API Tensor max_pool2d(const Tensor& input, Size2 window, const PoolOptions& options = {});
/// The mean of each window.
WK_API Tensor avg_pool2d(const Tensor& input, Size2 window, const PoolOptions& options = {});

/// Each tensor has an element for each channel.
struct BatchNormOptions {
  /// Both or neither. Without them, the batch's own mean and biased variance are used.
  std::optional<Tensor> mean{};
  std::optional<Tensor> variance{};
  std::optional<Tensor> weight{};
  std::optional<Tensor> bias{};
  double epsilon = 1e-5;
  std::optional<Tensor> out{};
};
/// `(input - mean) / sqrt(variance + epsilon) * weight + bias`, for a tensor of [batch, channels,
/// ...].
WK_API Tensor batch_norm(const Tensor& input, const BatchNormOptions& options = {});

}  // namespace wavekiln
