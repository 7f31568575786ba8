// A `Matrix` has one batch stride. Several outer axes fit it as overlapping matrices, spaced by the
// greatest common divisor of their strides, of which the kernel visits only the real ones.
#include "ops/planes.h"

#include <algorithm>
#include <numeric>

#include "support/error.h"
#include "support/math.h"

namespace wavekiln::ops {
namespace {

using Offsets = std::array<std::uint64_t, most_operands>;

constexpr std::size_t most_outer_axes = 4;
constexpr std::uint64_t most_elements = INT32_MAX;

/// From an operand's first element along the axis to its last.
std::uint64_t reach(const SharedAxis& axis, std::size_t operand) {
  return axis.length == 0 ? 0 : (axis.length - 1) * axis.strides[operand];
}

std::uint64_t reach(const SharedAxes& axes, std::size_t operand) {
  std::uint64_t total = 0;
  for (const SharedAxis& axis : axes) total += reach(axis, operand);
  return total;
}

Offsets moved(Offsets offsets, const SharedAxis& axis, std::uint64_t steps) {
  for (std::size_t i = 0; i < most_operands; ++i) offsets[i] += steps * axis.strides[i];
  return offsets;
}

bool follows(const SharedAxis& slow, const SharedAxis& fast) {
  return slow.strides == moved({}, fast, fast.length);
}

/// Takes out the axis along which an operand's elements are neighbours, if there is one.
std::optional<SharedAxis> take_unit_axis(SharedAxes& axes, std::size_t operand) {
  for (std::size_t i = 0; i < axes.size(); ++i) {
    if (axes[i].strides[operand] == 1) return take_axis(axes, i);
  }
  return std::nullopt;
}

/// Takes out the fastest axis, unless that is too short to fill a tile: then the longest.
SharedAxis take_roomy_axis(SharedAxes& axes) {
  if (axes.empty()) return {};
  const auto longest = std::ranges::max_element(axes, {}, &SharedAxis::length) - axes.begin();
  return take_axis(axes, axes[0].length >= 16 ? 0 : static_cast<std::size_t>(longest));
}

/// With the columns chosen: takes the rows from the outer axes, to suit a transposed operand.
void choose_rows(Planes& planes) {
  for (std::size_t i = 0; i < most_operands; ++i) {
    if (planes.cols.strides[i] <= 1) continue;
    if (const std::optional<SharedAxis> unit = take_unit_axis(planes.outer, i)) {
      planes.rows = *unit;
      return;
    }
  }
  planes.rows = take_roomy_axis(planes.outer);
}

bool fits_matrix(const Planes& planes, std::size_t operand) {
  return planes.cols.length <= 1 || planes.cols.strides[operand] == 1 ||
         (planes.rows.length > 1 && planes.rows.strides[operand] == 1);
}

/// A single column is a matrix whatever its stride.
Planes single_columns(SharedAxes outer, const SharedAxis& column) {
  return {.rows = column, .outer = std::move(outer), .down = true};
}

void loop_over_extra_axes(Planes planes, const PlaneWork& work) {
  if (planes.outer.size() <= most_outer_axes) return work(planes);
  const auto shortest = std::ranges::min_element(planes.outer, {}, &SharedAxis::length);
  const SharedAxis axis =
      take_axis(planes.outer, static_cast<std::size_t>(shortest - planes.outer.begin()));
  for (std::uint64_t i = 0; i < axis.length; ++i) {
    loop_over_extra_axes(planes, work);
    planes.offsets = moved(planes.offsets, axis, 1);
  }
}

/// Halves the axes until 32-bit indices reach every element, and has `arrange` order each part.
void split(const SharedAxes& axes, const SharedAxis& whole, const Offsets& offsets,
           const std::function<Planes(SharedAxes)>& arrange, const PlaneWork& work) {
  for (std::size_t i = 0; i < most_operands; ++i) {
    if (reach(axes, i) + reach(whole, i) < most_elements) continue;
    SharedAxes part = axes;
    SharedAxis& widest =
        *std::ranges::max_element(part, {}, [i](const SharedAxis& axis) { return reach(axis, i); });
    const std::uint64_t length = widest.length;
    // A round number keeps the second half aligned.
    const std::uint64_t half = length > 256 ? round_up(length / 2, 64) : length / 2;
    widest.length = half;
    split(merged(part), whole, offsets, arrange, work);
    widest.length = length - half;
    return split(merged(part), whole, moved(offsets, widest, half), arrange, work);
  }
  Planes planes = arrange(axes);
  planes.offsets = offsets;
  loop_over_extra_axes(std::move(planes), work);
}

void for_parts(std::string_view operation, SharedAxes axes, const SharedAxis& whole,
               const std::function<Planes(SharedAxes)>& arrange, const PlaneWork& work) {
  for (std::size_t i = 0; i < most_operands; ++i) {
    const std::uint64_t elements = std::max(reach(whole, i) + 1, whole.length);
    if (elements <= most_elements) continue;
    fail(ErrorCode::limit_exceeded,
         "{}: the axis spans {} elements, over the limit of {} for 32-bit indices", operation,
         elements, most_elements);
  }
  split(merged(std::move(axes)), whole, {}, arrange, work);
}

}  // namespace

SharedAxes shared_axes(const Shape& shape, std::initializer_list<const Tensor*> operands) {
  SharedAxes axes(shape.rank());
  for (std::size_t back = 1; back <= axes.size(); ++back) {
    SharedAxis& axis = axes[axes.size() - back];
    axis.length = shape[axes.size() - back];
    for (std::size_t i = 0; const Tensor* const operand : operands) {
      const std::size_t rank = operand != nullptr ? operand->shape().rank() : 0;
      const bool steps = back <= rank && operand->shape()[rank - back] != 1;
      axis.strides[i++] = steps ? operand->stride(-static_cast<int>(back)) : 0;
    }
  }
  return axes;
}

SharedAxis take_axis(SharedAxes& axes, std::size_t index) {
  const SharedAxis axis = axes[index];
  axes.erase(axes.begin() + static_cast<std::ptrdiff_t>(index));
  return axis;
}

SharedAxes merged(SharedAxes axes) {
  std::erase_if(axes, [](const SharedAxis& axis) { return axis.length == 1; });
  if (axes.size() <= 1) return axes;
  // A stride of 0 wraps round, and so comes last.
  std::ranges::sort(axes, {}, [](const SharedAxis& axis) {
    return std::tuple(axis.strides[0] - 1, axis.strides, axis.length);
  });
  std::size_t last = 0;
  for (std::size_t i = 1; i < axes.size(); ++i) {
    if (follows(axes[i], axes[last])) {
      axes[last].length *= axes[i].length;
    } else {
      axes[++last] = axes[i];
    }
  }
  axes.resize(last + 1);
  return axes;
}

std::uint64_t Planes::count() const {
  std::uint64_t product = 1;
  for (const SharedAxis& axis : outer) product *= axis.length;
  return product;
}

Vec4u Planes::lengths() const {
  Vec4u all{};
  for (std::size_t i = 0; i < outer.size(); ++i)
    all[i] = static_cast<std::uint32_t>(outer[i].length);
  all[3] = static_cast<std::uint32_t>(count());
  return all;
}

PlaneMatrix Planes::matrix(std::size_t operand, const Tensor* tensor, std::uint64_t height,
                           std::uint64_t width) const {
  if (tensor == nullptr) return {};
  std::uint64_t spacing = 0;
  for (const SharedAxis& axis : outer) spacing = std::gcd(spacing, axis.strides[operand]);
  const std::uint64_t divisor = std::max<std::uint64_t>(spacing, 1);
  PlaneMatrix result{tensor->as_strided({reach(outer, operand) / divisor + 1, height, width},
                                        {spacing, rows.strides[operand], cols.strides[operand]},
                                        offsets[operand])};
  for (std::size_t i = 0; i < outer.size(); ++i) {
    result.steps[i] = static_cast<std::uint32_t>(outer[i].strides[operand] / divisor);
  }
  return result;
}

Tensor Planes::storage(std::size_t operand, const Tensor& tensor) const {
  const std::uint64_t last = reach(outer, operand) + reach(rows, operand) + reach(cols, operand);
  return tensor.as_strided({last + 1}, {1}, offsets[operand]);
}

Vec4u Planes::steps(std::size_t operand) const {
  Vec4u all{};
  for (std::size_t i = 0; i < outer.size(); ++i) {
    all[i] = static_cast<std::uint32_t>(outer[i].strides[operand]);
  }
  return all;
}

Vec2u Planes::strides(std::size_t operand) const {
  return {static_cast<std::uint32_t>(rows.strides[operand]),
          static_cast<std::uint32_t>(cols.strides[operand])};
}

void for_planes(std::string_view operation, SharedAxes axes, const PlaneWork& work) {
  const auto arrange = [](SharedAxes part) {
    Planes planes{.outer = part};
    if (!part.empty()) planes.cols = take_axis(planes.outer, 0);
    choose_rows(planes);
    for (std::size_t i = 0; i < most_operands; ++i) {
      if (planes.cols.strides[i] == 0 || fits_matrix(planes, i)) continue;
      const SharedAxis column = take_roomy_axis(part);
      return single_columns(std::move(part), column);
    }
    return planes;
  };
  for_parts(operation, std::move(axes), {}, arrange, work);
}

void for_line_planes(std::string_view operation, SharedAxes axes, const SharedAxis& along,
                     const OperandSet& whole, const PlaneWork& work) {
  const auto arrange = [&](SharedAxes part) {
    Planes planes{.cols = along, .outer = part};
    const std::optional<SharedAxis> unit =
        along.strides[0] != 1 ? take_unit_axis(planes.outer, 0) : std::nullopt;
    if (unit) {
      planes.rows = std::exchange(planes.cols, *unit);
      planes.down = true;
    } else {
      choose_rows(planes);
    }
    for (std::size_t i = 0; i < most_operands; ++i) {
      if (whole[i] && !fits_matrix(planes, i)) return single_columns(std::move(part), along);
    }
    return planes;
  };
  for_parts(operation, std::move(axes), along, arrange, work);
}

void for_strided_planes(std::string_view operation, SharedAxes axes, const SharedAxis& along,
                        const PlaneWork& work) {
  const auto arrange = [&](SharedAxes part) {
    const SharedAxis rows = take_roomy_axis(part);
    return Planes{.rows = rows, .cols = along, .outer = std::move(part)};
  };
  for_parts(operation, std::move(axes), along, arrange, work);
}

Val<std::uint32_t> plane_of(std::size_t rank, const Val<Vec4u>& lengths, const Val<Vec4u>& steps,
                            const Val<std::uint32_t>& index) {
  const std::array length{lengths.x, lengths.y, lengths.z};
  const std::array step{steps.x, steps.y, steps.z, steps.w};
  Var rest = index;
  Var place = 0U;
  for (std::size_t i = 0; i + 1 < rank; ++i) {
    const Val above = rest / length[i];
    place += (rest - above * length[i]) * step[i];
    rest = above;
  }
  if (rank > 0) place += rest * step[rank - 1];
  return place;
}

Val<std::uint32_t> plane_count(std::size_t rank, const Val<Vec4u>& lengths) {
  return rank == 0 ? Val(1U) : lengths.w;
}

}  // namespace wavekiln::ops
