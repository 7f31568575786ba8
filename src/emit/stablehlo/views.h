// Regular accesses to memory, as slices, reshapes and transpositions of the whole.
#pragma once

#include "emit/stablehlo/arrays.h"

namespace wavekiln::emit::stablehlo {

/// Elements at equal distances, which `axes` count through together, the last one fastest.
struct Run {
  Axes axes;
  std::uint64_t length = 1;  ///< Places from here on touch no memory.
  std::int64_t stride = 0;
  /// For reading only: the u32 place of the first, if only the device knows it.
  std::optional<Tensor> start;
};

struct View {
  std::int64_t base = 0;
  Dims dims = uniform;
  std::vector<Run> runs;
};

/// `memory` has one axis. Gives nothing if runs overlap or go backwards, or if they reach far
/// outside. `fill` is a scalar of the type to read as.
std::optional<Array> read_view(Arrays& arrays, const Tensor& memory, View view, const Tensor& fill);

/// Gives the new memory; nothing for the same reasons, or if the view lacks an axis of `value` or
/// of `mask`.
std::optional<Tensor> write_view(Arrays& arrays, const Tensor& memory, View view,
                                 const Array& value, const Array& mask);

}  // namespace wavekiln::emit::stablehlo
