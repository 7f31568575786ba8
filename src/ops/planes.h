// Tensors of any rank and strides as a batch of planes, which is all that a kernel has to know. Two
// axes become the rows and columns, and the kernel finds a plane from up to four more.
#pragma once

#include <wavekiln/device.h>

#include <array>
#include <vector>

namespace wavekiln::ops {

inline constexpr std::size_t most_operands = 4;

/// An axis that all operands share, with each one's stride.
struct SharedAxis {
  std::uint64_t length = 1;
  std::array<std::uint64_t, most_operands> strides{};
};
using SharedAxes = std::vector<SharedAxis>;

/// The axes of `shape`, to which each operand broadcasts. A null one has strides of 0.
SharedAxes shared_axes(const Shape& shape, std::initializer_list<const Tensor*> operands);

/// Takes an axis out of the list.
SharedAxis take_axis(SharedAxes& axes, std::size_t index);

/// The same elements along as few axes as can be, from the first operand's fastest to its slowest.
SharedAxes merged(SharedAxes axes);

/// An operand as a `Matrix` takes it, with the steps by which `plane_of` finds its batch index.
struct PlaneMatrix {
  std::optional<Tensor> tensor;
  Vec4u steps{};
};

/// What one launch covers. No operand reaches over 2^31 elements or more.
struct Planes {
  SharedAxis rows;
  SharedAxis cols;
  SharedAxes outer;
  std::array<std::uint64_t, most_operands> offsets{};
  bool down = false;  ///< The axis that was asked for runs down the rows, not along them.

  [[nodiscard]] const SharedAxis& along() const { return down ? rows : cols; }
  [[nodiscard]] const SharedAxis& across() const { return down ? cols : rows; }
  [[nodiscard]] std::uint64_t count() const;
  /// The lengths of the first three outer axes, then `count()`.
  [[nodiscard]] Vec4u lengths() const;

  /// Nothing for a null tensor. `height` and `width` may cut the rows or columns down to one.
  [[nodiscard]] PlaneMatrix matrix(std::size_t operand, const Tensor* tensor, std::uint64_t height,
                                   std::uint64_t width) const;
  [[nodiscard]] PlaneMatrix matrix(std::size_t operand, const Tensor* tensor) const {
    return matrix(operand, tensor, rows.length, cols.length);
  }

  // For a kernel that takes a `Span`. With these steps `plane_of` counts elements.
  [[nodiscard]] Tensor storage(std::size_t operand, const Tensor& tensor) const;
  [[nodiscard]] Vec4u steps(std::size_t operand) const;
  /// From one row, and from one column, to the next.
  [[nodiscard]] Vec2u strides(std::size_t operand) const;
};
using OperandSet = std::array<bool, most_operands>;
using PlaneWork = std::function<void(const Planes&)>;

// Each of these calls `work` once, unless there are too many elements or axes for one launch. The
// first operand leads: its neighbours in memory are kept together.

/// Planes that a `Matrix` takes, but for an operand whose stride along the columns is 0.
void for_planes(std::string_view operation, SharedAxes axes, const PlaneWork& work);
/// Planes that a `Matrix` takes, each with the whole of the axis `along`. Only the operands
/// marked in `whole` need fit: the others are missing, or are cut down to one step along it.
void for_line_planes(std::string_view operation, SharedAxes axes, const SharedAxis& along,
                     const OperandSet& whole, const PlaneWork& work);
/// Planes with any strides, whose rows are the whole of the axis `along`.
void for_strided_planes(std::string_view operation, SharedAxes axes, const SharedAxis& along,
                        const PlaneWork& work);

/// In a kernel: where plane number `index` lies in an operand, given `rank` outer axes.
Val<std::uint32_t> plane_of(std::size_t rank, const Val<Vec4u>& lengths, const Val<Vec4u>& steps,
                            const Val<std::uint32_t>& index);
/// In a kernel: how many planes there are.
Val<std::uint32_t> plane_count(std::size_t rank, const Val<Vec4u>& lengths);

}  // namespace wavekiln::ops
