// The frame of the kernels that compute each element from a window on one channel: depthwise
// convolution and pooling.
#pragma once

#include <bit>

#include "ops/sliding_window.h"

namespace wavekiln::ops {

/// The result is one matrix, whose columns are the axis that comes last in memory.
struct Stencil {
  explicit Stencil(const Sweep& pass) : window(pass.window) {
    const bool cpu = pass.out.device().info().kind == DeviceKind::cpu;
    const std::uint64_t length = pass.stored().shape()[3];
    cols = static_cast<std::uint32_t>(std::bit_ceil(std::min<std::uint64_t>(length, 64)));
    rows = (cpu ? 4096 : 512) / cols;
  }
  auto operator<=>(const Stencil&) const = default;

  Window window;
  std::uint32_t rows = 0;
  std::uint32_t cols = 0;
};

inline Tensor stencil_matrix(const Sweep& pass) {
  const Tensor stored = pass.stored();
  return stored.reshape({stored.size() / stored.shape()[3], stored.shape()[3]});
}

/// An element of the result.
struct Pixel {
  Val<bool> exists;  ///< A tile reaches beyond the matrix.
  Val<std::uint32_t> image;
  Val<std::uint32_t> channel;
  Val<std::uint32_t> y;
  Val<std::uint32_t> x;
};

/// Stores `compute(pixel)` for each element of `out`, which has this many channels.
template <class Compute>
void for_each_pixel(const Stencil& stencil, const Val<ImageSizes>& sizes,
                    Val<std::uint32_t> channels, const Matrix<Any>& out, Compute compute) {
  using Index = Val<std::uint32_t>;
  const auto tiles = out.tiles(stencil.rows, stencil.cols);
  for (const TileIndex at : distribute(tiles)) {
    const auto element = [&](Index down, Index across) {
      const Index row = at.row * stencil.rows + down;
      const Index col = at.col * stencil.cols + across;
      const Val exists = (row < out.rows()) & (col < out.cols());
      if (stencil.window.channels_last) {
        const Index line = row / sizes.out_width;
        return compute(Pixel{exists, line / sizes.out_height, col, line % sizes.out_height,
                             row % sizes.out_width});
      }
      const Index plane = row / sizes.out_height;
      return compute(
          Pixel{exists, plane / channels, plane % channels, row % sizes.out_height, col});
    };
    tiles.store(at.row, at.col, map(element, iota(stencil.rows, 1, 0), iota(1, stencil.cols, 1)));
  }
}

/// Calls `visit` with each tap of a side: unrolled if they are few, and otherwise in a loop.
inline void for_each_tap(const WindowSide& side,
                         const std::function<void(Val<std::uint32_t>)>& visit) {
  if (side.size > 3) {
    for (auto tap : range(side.size)) visit(tap);
  } else {
    for (std::uint32_t tap = 0; tap < side.size; ++tap) visit(tap);
  }
}

/// The sum of `term(down, across)` over a window, row by row, so that no chain of additions is
/// long.
template <class T, class Term>
Val<T> window_sum(const Window& window, Term term) {
  Var<T> total = T{0};
  for_each_tap(window.down, [&](Val<std::uint32_t> down) {
    Var<T> row = T{0};
    for_each_tap(window.across, [&](Val<std::uint32_t> across) { row += term(down, across); });
    total += row;
  });
  return total;
}

}  // namespace wavekiln::ops
