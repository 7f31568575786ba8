// Checks of operands and outputs.
#include "ops/operands.h"

#include <algorithm>

#include "support/matrix_layout.h"

namespace wavekiln::ops {
namespace {

/// The length of the axis `back` places from the last; 1 in front of the first.
std::uint64_t length_from_end(const Shape& shape, std::size_t back) {
  return back < shape.rank() ? shape[shape.rank() - 1 - back] : 1;
}

}  // namespace

void check_output(const Result& result, std::string_view name) {
  if (!result.out) return;
  const Tensor& out = *result.out;
  common_device(result.operation, {result.inputs.front(), {name, out}});
  if (out.dtype() != result.type || out.shape() != result.shape) {
    fail(ErrorCode::invalid_argument, "{}: the result is {} {}, but {} is {} {}", result.operation,
         to_string(result.shape), to_string(result.type), name, to_string(out.shape()),
         to_string(out.dtype()));
  }
  if (has_repeats(out)) {
    fail(ErrorCode::invalid_argument, "{}: {} is a broadcast view, which cannot be written",
         result.operation, name);
  }
}

Device common_device(std::string_view operation, std::span<const Input> inputs) {
  const Input& first = inputs.front();
  Device device = first.tensor->device();
  for (const Input& other : inputs.subspan(1)) {
    if (other.tensor == nullptr || other.tensor->device() == device) continue;
    fail(ErrorCode::invalid_argument, "{}: {} is on {}, but {} is on {}", operation, first.name,
         device.info().id, other.name, other.tensor->device().info().id);
  }
  return device;
}

std::optional<Shape> broadcast_shape(const Shape& a, const Shape& b) {
  std::vector<std::uint64_t> lengths;
  for (std::size_t back = std::max(a.rank(), b.rank()); back-- > 0;) {
    const std::uint64_t x = length_from_end(a, back);
    const std::uint64_t y = length_from_end(b, back);
    if (x != y && x != 1 && y != 1) return std::nullopt;
    lengths.push_back(x == 1 ? y : x);
  }
  return lengths;
}

std::size_t find_axis(std::string_view operation, const Shape& shape, int axis) {
  const auto rank = static_cast<int>(shape.rank());
  if (axis < -rank || axis >= rank) {
    fail(ErrorCode::invalid_argument, "{}: the shape {} has no axis {}", operation,
         to_string(shape), axis);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

void require_reach(std::string_view operation, std::span<const Input> inputs, const Shape& result) {
  const auto refuse = [&](std::string_view name, const Shape& shape) {
    fail(ErrorCode::limit_exceeded,
         "{}: {} is {}, which is over the limit of {} elements; take it in slices", operation, name,
         to_string(shape), index_reach);
  };
  for (const Input& input : inputs) {
    if (input.tensor != nullptr && is_too_large(*input.tensor))
      refuse(input.name, input.tensor->shape());
  }
  if (result.elements() > index_reach) refuse("the result", result);
}

Tensor as_matrix(const Tensor& a) { return matrix_layout(a) ? within_reach(a) : a.contiguous(); }

Tensor produce(const Result& result, const std::function<void(const Tensor&)>& write) {
  const Device device = common_device(result.operation, result.inputs);
  check_output(result, "out");
  const auto is_in_the_way = [&](const Input& input) {
    return input.tensor != nullptr && input.tensor->may_overlap(*result.out) &&
           !(result.works_in_place && input.tensor->is_same_view(*result.out));
  };
  const bool direct = result.out && result.takes_view(*result.out) &&
                      std::ranges::none_of(result.inputs, is_in_the_way);
  Tensor target = direct ? *result.out : device.empty(result.type, result.shape);
  if (target.size() != 0) write(target);
  if (!result.out || direct) return target;
  result.out->copy_from(target);
  return *result.out;
}

}  // namespace wavekiln::ops
