// Operations on each element alone. Operands broadcast. Those that give fractions turn booleans and
// integers into the smallest float type that holds them.
#pragma once

#include <wavekiln/detail/trace.h>
#include <wavekiln/ops/output.h>

namespace wavekiln {

namespace detail {
WK_API Tensor fill_with(const Tensor& target, Literal value);
}

/// `a + b`
WK_API Tensor add(const Tensor& a, const Tensor& b, const Output& options = {});
/// `a - b`
WK_API Tensor sub(const Tensor& a, const Tensor& b, const Output& options = {});
/// `a * b`
WK_API Tensor mul(const Tensor& a, const Tensor& b, const Output& options = {});
/// True division, of integers too.
WK_API Tensor div(const Tensor& a, const Tensor& b, const Output& options = {});

/// `factor * a`
WK_API Tensor scale(const Tensor& a, double factor, const Output& options = {});
/// `a * x + y`
WK_API Tensor saxpy(double a, const Tensor& x, const Tensor& y, const Output& options = {});

/// The same elements in other memory. `a` broadcasts to the shape of a given output.
WK_API Tensor copy(const Tensor& a, const Output& options = {});
/// Sets every element of `target`, and gives it back. Throws for a value that its type cannot hold.
template <Scalar T>
Tensor fill(const Tensor& target, T value) {
  return detail::fill_with(target, value);
}
/// Converts as a kernel's `cast` does.
WK_API Tensor cast(const Tensor& a, DType type, const Output& options = {});

/// `max(a, 0)`
WK_API Tensor relu(const Tensor& a, const Output& options = {});
/// `1 / (1 + exp(-a))`
WK_API Tensor sigmoid(const Tensor& a, const Output& options = {});
/// The hyperbolic tangent.
WK_API Tensor tanh(const Tensor& a, const Output& options = {});
/// `a * sigmoid(a)`
WK_API Tensor silu(const Tensor& a, const Output& options = {});
/// `silu(gate) * up`
WK_API Tensor swiglu(const Tensor& gate, const Tensor& up, const Output& options = {});

struct GeluOptions {
  bool approximate = false;  ///< The form with tanh in place of erf.
  std::optional<Tensor> out{};
};
/// `a * (1 + erf(a / sqrt(2))) / 2`
WK_API Tensor gelu(const Tensor& a, const GeluOptions& options = {});

}  // namespace wavekiln
