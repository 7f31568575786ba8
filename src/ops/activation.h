// The activation functions, for kernels.
#pragma once

#include <wavekiln/ops/matmul.h>

#include <limits>
#include <numbers>

namespace wavekiln::ops {

/// `T` is `float` or `double`, or a tile of one. A NaN stays one, and minus infinity gives the
/// limit.
template <class T>
Val<T> activate(Activation activation, Val<T> x) {
  const auto logistic = [](Val<T> y) { return 1 / (1 + exp(-y)); };
  const auto gated = [&](Val<T> gate) {
    return select(x == -std::numeric_limits<float>::infinity(), 0, x * gate);
  };
  switch (activation) {
    case Activation::none: break;
    case Activation::relu: return select(x < 0, 0, x);
    case Activation::sigmoid: return logistic(x);
    case Activation::tanh: return tanh(x);
    case Activation::gelu: return gated(0.5 + 0.5 * erf(x * (1 / std::numbers::sqrt2)));
    case Activation::gelu_tanh: {
      // (1 + tanh(y)) / 2 is logistic(2 y), which does not cancel.
      constexpr double factor = 2 * std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
      return gated(logistic(x * (factor + factor * 0.044715 * x * x)));
    }
    case Activation::silu: return gated(logistic(x));
  }
  return x;
}

}  // namespace wavekiln::ops
