// Memory with a shape, and views of it. What has to copy is in ops/copy.cpp.
#include <wavekiln/device.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "runtime/device_state.h"
#include "support/error.h"

namespace wavekiln {
namespace {

using Numbers = std::vector<std::uint64_t>;

Numbers lengths_of(const Shape& shape) { return {shape.begin(), shape.end()}; }

bool is_row_major(const Shape& shape, const Numbers& strides) {
  std::uint64_t expected = 1;
  for (std::size_t axis = shape.rank(); axis-- > 0; expected *= shape[axis]) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
  }
  return true;
}

/// The strides under which elements with these lengths and strides take the shape `to`, if any.
std::optional<Numbers> strides_for(const Shape& from, const Numbers& strides, const Shape& to) {
  Numbers result(to.rank());
  std::size_t source = from.rank();
  // A run of evenly spaced elements, of which the axes of `to` take parts from the inside out.
  std::uint64_t left = 1;
  std::uint64_t step = 1;
  for (std::size_t axis = to.rank(); axis-- > 0;) {
    while (left % to[axis] != 0) {
      if (from[--source] == 1) continue;
      if (left == 1) step = strides[source];
      if (strides[source] != left * step) return std::nullopt;
      left *= from[source];
    }
    result[axis] = step;
    left /= to[axis];
    step *= to[axis];
  }
  return result;
}

}  // namespace

Tensor::Tensor(detail::Memory memory, DType type, Shape shape)
    : memory_(std::move(memory)), dtype_(type), shape_(std::move(shape)), size_(shape_.elements()) {
  static_cast<void>(memory_.block());
  if (memory_.bytes() / size_of(type) != size_) {
    fail(ErrorCode::invalid_argument, "{} elements cannot take the shape {}, which has {}",
         memory_.bytes() / size_of(type), to_string(shape_), size_);
  }
}

Device Tensor::device() const { return memory_.device(); }

std::size_t Tensor::find_axis(std::string_view user, int axis) const {
  static_cast<void>(memory_.block());
  const auto rank = static_cast<int>(shape_.rank());
  if (axis < -rank || axis >= rank) {
    fail(ErrorCode::invalid_argument, "{}: the shape {} has no axis {}", user, to_string(shape_),
         axis);
  }
  return static_cast<std::size_t>(axis < 0 ? axis + rank : axis);
}

std::uint64_t Tensor::stride(int axis) const {
  const std::size_t found = find_axis("stride", axis);
  if (!is_contiguous()) return strides_[found];
  return std::accumulate(shape_.begin() + static_cast<std::ptrdiff_t>(found) + 1, shape_.end(),
                         std::uint64_t{1}, std::multiplies());
}

Numbers Tensor::strides() const {
  Numbers all;
  for (std::size_t axis = 0; axis < shape_.rank(); ++axis)
    all.push_back(stride(static_cast<int>(axis)));
  return all;
}

Tensor Tensor::storage() const { return {memory_, dtype_, {memory_.bytes() / size_of(dtype_)}}; }

Tensor Tensor::as_strided(Shape shape, Numbers strides, Count offset) const {
  static_cast<void>(memory_.block());
  if (strides.size() != shape.rank()) {
    fail(ErrorCode::invalid_argument, "as_strided: the shape {} takes {} strides, not {}",
         to_string(shape), shape.rank(), strides.size());
  }
  const std::size_t element = size_of(dtype_);
  if (shape.elements() == 0) return {memory_.view(0, 0, element), dtype_, std::move(shape)};

  const std::uint64_t room = memory_.bytes() / element;
  std::uint64_t last = offset;
  for (std::size_t axis = 0; axis < shape.rank() && last < room; ++axis) {
    const std::uint64_t steps = shape[axis] - 1;
    last = steps != 0 && strides[axis] > room / steps ? room : last + steps * strides[axis];
  }
  if (last >= room) {
    fail(ErrorCode::invalid_argument,
         "as_strided: the shape {} with strides {} from {} on does not lie within {} elements",
         to_string(shape), join(strides, ", ", [](std::uint64_t one) { return text("{}", one); }),
         std::uint64_t{offset}, room);
  }
  Tensor result;
  result.memory_ = memory_.view(offset, last - offset + 1, element);
  result.dtype_ = dtype_;
  result.size_ = shape.elements();
  if (!is_row_major(shape, strides)) result.strides_ = std::move(strides);
  result.shape_ = std::move(shape);
  return result;
}

Tensor Tensor::slice(int axis, Count first, Count count, Count step) const {
  const std::size_t found = find_axis("slice", axis);
  const std::uint64_t length = shape_[found];
  if (step == 0) fail(ErrorCode::invalid_argument, "slice: the step must be at least 1");
  if (count == 0 ? first > length : first >= length || count - 1 > (length - 1 - first) / step) {
    fail(ErrorCode::invalid_argument,
         "slice: {} steps of {} from {} on do not lie within axis {} of the shape {}",
         std::uint64_t{count}, std::uint64_t{step}, std::uint64_t{first}, axis, to_string(shape_));
  }
  Numbers lengths = lengths_of(shape_);
  Numbers steps = strides();
  const std::uint64_t offset = first * steps[found];
  lengths[found] = count;
  if (count > 1) steps[found] *= step;
  return as_strided(lengths, std::move(steps), offset);
}

Tensor Tensor::select(int axis, Count index) const {
  const std::size_t found = find_axis("select", axis);
  if (index >= shape_[found]) {
    fail(ErrorCode::invalid_argument, "select: axis {} of the shape {} has no index {}", axis,
         to_string(shape_), std::uint64_t{index});
  }
  Numbers lengths = lengths_of(shape_);
  lengths.erase(lengths.begin() + static_cast<std::ptrdiff_t>(found));
  return slice(axis, index, 1).reshape(lengths);
}

Tensor Tensor::permute(const std::vector<int>& axes) const {
  Numbers lengths;
  Numbers steps;
  std::vector<bool> taken(shape_.rank());
  for (const int axis : axes) {
    const std::size_t found = find_axis("permute", axis);
    taken[found] = true;
    lengths.push_back(shape_[found]);
    steps.push_back(stride(axis));
  }
  if (axes.size() != shape_.rank() || std::ranges::count(taken, false) != 0) {
    fail(ErrorCode::invalid_argument,
         "permute: {{{}}} does not name each axis of the shape {} once",
         join(axes, ", ", [](int axis) { return text("{}", axis); }), to_string(shape_));
  }
  return as_strided(lengths, std::move(steps));
}

Tensor Tensor::transposed(int first, int second) const {
  const std::size_t one = find_axis("transposed", first);
  const std::size_t other = find_axis("transposed", second);
  std::vector<int> axes(shape_.rank());
  std::iota(axes.begin(), axes.end(), 0);
  std::swap(axes[one], axes[other]);
  return permute(axes);
}

Tensor Tensor::broadcast_to(const Shape& shape) const {
  if (shape == shape_) return *this;
  Numbers steps(shape.rank());
  for (std::size_t back = 1; back <= shape_.rank(); ++back) {
    const std::uint64_t length = shape_[shape_.rank() - back];
    if (back > shape.rank() || (length != 1 && length != shape[shape.rank() - back])) {
      fail(ErrorCode::invalid_argument, "the shape {} does not broadcast to {}", to_string(shape_),
           to_string(shape));
    }
    if (length != 1) steps[shape.rank() - back] = stride(-static_cast<int>(back));
  }
  return as_strided(shape, std::move(steps));
}

Tensor Tensor::reinterpret(DType type) const {
  static_cast<void>(memory_.block());
  const std::size_t from = size_of(dtype_);
  const std::size_t to = size_of(type);
  Tensor retyped = *this;
  retyped.dtype_ = type;
  if (from == to) return retyped;

  Numbers lengths = lengths_of(shape_);
  Numbers steps = strides();
  bool fits = !lengths.empty() && (lengths.back() <= 1 || steps.back() == 1 || size_ == 0) &&
              lengths.back() * from % to == 0 && alignment() >= to;
  for (std::size_t axis = 0; fits && axis + 1 < lengths.size(); ++axis) {
    fits = lengths[axis] == 1 || steps[axis] * from % to == 0;
    steps[axis] = steps[axis] * from / to;
  }
  if (!fits) {
    fail(ErrorCode::invalid_argument,
         "reinterpret: the rows of this {} {} are not whole, aligned runs of {}", to_string(shape_),
         to_string(dtype_), to_string(type));
  }
  lengths.back() = lengths.back() * from / to;
  steps.back() = 1;
  return retyped.as_strided(lengths, std::move(steps));
}

bool Tensor::can_view_as(const Shape& shape) const {
  return shape.elements() == size() && (is_contiguous() || strides_for(shape_, strides_, shape));
}

Tensor Tensor::view_as(const Shape& shape) const {
  if (shape.elements() == size() && !can_view_as(shape)) {
    fail(ErrorCode::invalid_argument,
         "view_as: no strides give the shape {} to this view of {}; reshape would copy it",
         to_string(shape), to_string(shape_));
  }
  return reshape(shape);
}

Tensor Tensor::reshape(const Shape& shape) const {
  if (is_contiguous()) return {memory_, dtype_, shape};
  if (shape.elements() != size_) {
    fail(ErrorCode::invalid_argument, "{} elements cannot take the shape {}, which has {}", size_,
         to_string(shape), shape.elements());
  }
  std::optional<Numbers> steps = strides_for(shape_, strides_, shape);
  return steps ? as_strided(shape, std::move(*steps)) : contiguous().reshape(shape);
}

bool Tensor::may_overlap(const Tensor& other) const {
  const detail::Memory& a = memory_;
  const detail::Memory& b = other.memory_;
  return a.block()->shares_offsets_with(*b.block()) &&
         std::max(a.offset(), b.offset()) <
             std::min(a.offset() + a.bytes(), b.offset() + b.bytes());
}

bool Tensor::is_same_view(const Tensor& other) const {
  if (!memory_.block()->shares_offsets_with(*other.memory_.block()) ||
      memory_.offset() != other.memory_.offset() || size_of(dtype_) != size_of(other.dtype_) ||
      shape_ != other.shape_) {
    return false;
  }
  for (int axis = 0; axis < static_cast<int>(shape_.rank()); ++axis) {
    if (shape_[axis] > 1 && stride(axis) != other.stride(axis)) return false;
  }
  return true;
}

std::uint32_t Tensor::alignment() const noexcept {
  return 1U << std::countr_zero(memory_.offset() | 16);
}

void Tensor::require_type(DType type) const {
  if (type == dtype_) return;
  fail(ErrorCode::invalid_argument, "the tensor holds {}, not {}", to_string(dtype_),
       to_string(type));
}

const detail::Memory& Tensor::whole_memory(std::string_view user) const {
  if (!is_contiguous()) {
    fail(ErrorCode::invalid_argument,
         "{}: the tensor is a view with gaps or another order; take its contiguous()", user);
  }
  return memory_;
}

}  // namespace wavekiln
