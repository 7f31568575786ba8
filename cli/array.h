// An array in the host's memory, and its way to another element type, to a device and back.
#pragma once

#include <wavekiln/tensor.h>

#include <cstddef>
#include <cstring>
#include <map>
#include <vector>

namespace wavekiln::cli {

/// Row-major, in the host's byte order. A boolean is 0 or 1.
struct Array {
  DType type = DType::f32;
  Shape shape;
  std::vector<std::byte> bytes;

  static Array zeros(DType type, const Shape& shape);

  [[nodiscard]] std::size_t size() const { return bytes.size() / size_of(type); }

  /// `T` must be the element type.
  template <Component T>
  [[nodiscard]] T get(std::size_t index) const {
    T value;
    std::memcpy(static_cast<void*>(&value), &bytes[index * sizeof(T)], sizeof(T));
    return value;
  }
  template <Component T>
  void set(std::size_t index, T value) {
    std::memcpy(&bytes[index * sizeof(T)], &value, sizeof(T));
  }

  /// An element of any type.
  double operator[](std::size_t index) const {
    return with_type(
        type, [&]<class T>(std::type_identity<T>) { return static_cast<double>(get<T>(index)); });
  }
};

/// By the name of their option.
using NamedArrays = std::map<std::string_view, Array>;

/// The bytes that such an array takes. Throws if they cannot be counted in 63 bits.
std::uint64_t bytes_for(DType type, const Shape& shape);

/// Like NumPy's `astype`, but throws for a value beyond an integer type's range.
Array convert(const Array& from, DType type);

Tensor upload(const Device& device, const Array& array);
Array download(const Tensor& tensor);

}  // namespace wavekiln::cli
