// What is known, when a launch is compiled, of how integers and conditions vary over its grid.
#pragma once

#include <array>
#include <optional>

#include "ir/evaluate.h"

namespace wavekiln::emit::stablehlo {

/// The axes of a launch, in the usual order of memory. z, y and x number its threads, or the
/// batches, rows and columns of `distribute`; the other two run within a tile.
enum Axis : std::uint8_t { z_axis, y_axis, row_axis, x_axis, col_axis };
inline constexpr std::array all_axes{z_axis, y_axis, row_axis, x_axis, col_axis};

/// A length along each axis; 1 where nothing varies.
using Dims = std::array<std::uint64_t, all_axes.size()>;
inline constexpr Dims uniform{1, 1, 1, 1, 1};

Dims united(Dims a, const Dims& b);

/// `base` plus a step for each place along each axis, modulo the width of its type.
struct Affine {
  std::int64_t base = 0;
  std::array<std::int64_t, all_axes.size()> steps{};
  Dims dims = uniform;

  [[nodiscard]] std::int64_t least() const;
  [[nodiscard]] std::int64_t most() const;
  /// Whether it never wraps, so that it is the number itself.
  [[nodiscard]] bool fits(DType type) const;
  /// The axis that it varies along, if there is just one.
  [[nodiscard]] std::optional<Axis> only_axis() const;
};

/// `x` as a value of `type`; nothing if its range could overflow the host's integers.
std::optional<Affine> wrapped(Affine x, DType type);
/// The result of an element-wise `op` on integers, where it is affine too.
std::optional<Affine> combine(ir::Op op, DType operand, DType result, const Affine& a,
                              const Affine& b);

/// The places below a limit on each axis.
struct Box {
  Dims limits{UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX, UINT64_MAX};
  bool exact = false;  ///< What it bounds fills it.
};
Box intersection(Box a, const Box& b);

struct Condition {
  std::optional<bool> always;
  Box holds;
  Box fails;
};
Condition compare(ir::Op op, DType type, const Affine& a, const Affine& b);

}  // namespace wavekiln::emit::stablehlo
