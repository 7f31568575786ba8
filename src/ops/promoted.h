// Operands as contiguous tensors of one number type.
#pragma once

#include <wavekiln/ops/layers.h>
#include <wavekiln/ops/matmul.h>

#include "ops/operands.h"

namespace wavekiln::ops {

inline Tensor flat(const Tensor& a) { return a.contiguous().reshape({a.size()}); }
template <class Function>
void with_number(DType type, Function function) {
  with_type(type, [&]<class T>(std::type_identity<T> tag) {
    if constexpr (Number<T>) function(tag);
  });
}
inline Tensor with_promoted(std::string_view operation, const Tensor& a, const Tensor& b,
                            const std::function<Tensor(const Tensor&, const Tensor&)>& compute) {
  common_device(operation, {{"a", a}, {"b", b}});
  const DType type = promote(a.dtype(), b.dtype());
  const DType working = type == DType::boolean ? DType::i32 : type;
  return converted(compute(converted(a, working), converted(b, working)), type);
}
inline Tensor broadcast(const Tensor& a, const Shape& shape) {
  return a.broadcast_to(shape).contiguous();
}

}  // namespace wavekiln::ops
