// The one kernel behind every operation on each element alone.
#pragma once

#include <wavekiln/ops/matmul.h>

namespace wavekiln::ops {

enum class Formula : std::uint8_t {
  fill,      ///< `number`
  convert,   ///< `a`
  add,       ///< `a + b`
  subtract,  ///< `a - b`
  multiply,  ///< `a * b`
  divide,    ///< `a / b`
  scale,     ///< `number * a`, plus `b` if there is one
  activate,  ///< `activation(a)`, times `b` if there is one
};

struct ElementWork {
  std::string_view operation;  ///< A string literal.
  Formula formula;
  DType type;  ///< Its working type is what is computed in.
  const Tensor* a = nullptr;
  const Tensor* b = nullptr;
  detail::Literal number = 0;
  Activation activation = Activation::none;
};

/// Sets every element of `out`, to whose shape the operands broadcast. They may be the same view as
/// `out`, and must not overlap it otherwise.
void each_element(const ElementWork& work, const Tensor& out);

}  // namespace wavekiln::ops
