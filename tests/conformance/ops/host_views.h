// A tensor's numbers on the host, for references that follow NumPy's broadcasting.
#pragma once

#include "conformance/conformance.h"

/// The elements of `tensor` broadcast to `shape`, in row-major order. It is worked out on the host,
/// from the tensor's memory and strides alone.
inline std::vector<double> host_broadcast(const wk::Tensor& tensor, const wk::Shape& shape) {
  const std::vector<double> memory = to_host(tensor.storage());
  const std::size_t rank = tensor.shape().rank();
  std::vector<double> values;
  values.reserve(shape.elements());
  std::vector<std::size_t> lengths(shape.begin(), shape.end());
  std::vector<std::size_t> strides(shape.rank());
  for (std::size_t axis = 0; axis < rank; ++axis) {
    if (tensor.shape()[axis] != 1)
      strides[shape.rank() - rank + axis] = tensor.stride(static_cast<int>(axis));
  }
  const auto visit = [&](const auto& self, std::size_t axis, std::size_t at) -> void {
    if (axis == lengths.size()) return values.push_back(memory[at]);
    for (std::size_t i = 0, end = lengths[axis], step = strides[axis]; i < end; ++i)
      self(self, axis + 1, at + i * step);
  };
  visit(visit, 0, 0);
  return values;
}

inline wk::Tensor random_tensor(wk::DType type, const wk::Shape& shape, unsigned seed,
                                double low = -1, double high = 1) {
  return to_device(type, random_numbers(type, shape.elements(), seed, low, high), shape);
}

inline wk::Tensor filled_tensor(wk::DType type, const wk::Shape& shape, double value) {
  return to_device(type, std::vector<double>(shape.elements(), value), shape);
}
