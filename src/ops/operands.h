// What the operations share: checking operands, placing results, and keeping kernels.
#pragma once

#include <wavekiln/device.h>
#include <wavekiln/math.h>
#include <wavekiln/ops/elementwise.h>

#include <map>
#include <mutex>
#include <optional>

#include "support/error.h"

namespace wavekiln::ops {

/// The type that sums of `T` are formed in.
template <class T>
using Accumulator = std::conditional_t<
    (sizeof(T) >= 4), T,
    std::conditional_t<!std::integral<T>, float,
                       std::conditional_t<std::is_signed_v<T>, std::int32_t, std::uint32_t>>>;

/// Like `with_type`, for a type that is known to be one of `Ts`.
template <class... Ts, class Function>
void with_one_of(DType type, Function function) {
  ensure(((type == dtype_of<Ts> && (function(std::type_identity<Ts>{}), true)) || ...),
         "an operation has code for the type that it chose");
}

/// The kernel that `make` gives for `key`, made once. Each `make` has a table of its own.
template <class Key, class Make>
auto kernel_for(const Key& key, Make make) {
  static std::mutex mutex;
  static std::map<Key, std::invoke_result_t<Make>> kernels;
  const std::scoped_lock lock(mutex);
  const auto found = kernels.find(key);
  return (found != kernels.end() ? found : kernels.emplace(key, make()).first)->second;
}

/// One of an operation's tensors, with its name for messages. An optional one may be missing.
struct Input {
  Input(std::string_view called, const Tensor& given) : name(called), tensor(&given) {}
  Input(std::string_view called, const std::optional<Tensor>& given)
      : name(called), tensor(given ? &*given : nullptr) {}

  std::string_view name;
  const Tensor* tensor;
};

/// The device that all are on. Throws if they differ, or if one has no memory.
Device common_device(std::string_view operation, std::span<const Input> inputs);
inline Device common_device(std::string_view operation, std::initializer_list<Input> inputs) {
  return common_device(operation, std::span(inputs));
}

/// The shape that both stretch to by NumPy's rules, if there is one.
std::optional<Shape> broadcast_shape(const Shape& a, const Shape& b);

/// The axis counted from the first. Throws if the shape has no such axis.
std::size_t find_axis(std::string_view operation, const Shape& shape, int axis);

/// `a` itself if it has that type, and otherwise a converted copy.
inline Tensor converted(const Tensor& a, DType type) {
  return a.dtype() == type ? a : cast(a, type);
}

/// How many elements a kernel's indices reach, gaps included.
inline constexpr std::uint64_t index_reach = INT32_MAX;
inline bool is_within_reach(const Tensor& a) {
  return (a.is_contiguous() ? a.size() : a.storage().size()) <= index_reach;
}
/// Whether not even a copy would be within reach.
inline bool is_too_large(const Tensor& a) { return a.size() > index_reach && !is_within_reach(a); }
/// `a` itself, or a copy if only its gaps put it out of reach.
inline Tensor within_reach(const Tensor& a) {
  return is_within_reach(a) || is_too_large(a) ? a : a.contiguous();
}
/// For an operation that takes its tensors whole. Throws if one of them is too large.
void require_reach(std::string_view operation, std::span<const Input> inputs, const Shape& result);

/// `a` itself if a `Matrix` parameter takes it, and otherwise a contiguous copy.
Tensor as_matrix(const Tensor& a);

/// The result that an operation is about to compute.
struct Result {
  std::string_view operation;
  std::vector<Input> inputs;
  DType type;
  Shape shape;
  const std::optional<Tensor>& out;
  /// Whether the operation can write straight into such a view.
  std::function<bool(const Tensor&)> takes_view = &Tensor::is_contiguous;
  /// Whether an output may be the very same view as an input.
  bool works_in_place = false;
};

/// Throws if the output, which messages call `name`, is given and cannot take the result.
void check_output(const Result& result, std::string_view name);

/// Checks the devices and any given output, and has `write` fill that. One that it cannot take, or
/// that overlaps an input, is filled by way of a new tensor. An empty result is not written.
Tensor produce(const Result& result, const std::function<void(const Tensor&)>& write);

}  // namespace wavekiln::ops
