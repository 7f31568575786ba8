// Which thread holds which elements of a tile. One family of layouts serves streaming, reductions
// and the accumulators of both plain and tensor-core products.
#pragma once

#include <functional>

#include "ir/builder.h"

namespace wavekiln::tile {

/// How positions along one axis of a tile are dealt to threads. A thread's slot `i` is at
/// `base + offset(i)`. An axis of length 1 has one slot, which every thread holds: that makes
/// repeating a row or column free. All the numbers are powers of two.
struct Axis {
  std::uint32_t threads = 1;        ///< Distinct coordinates.
  std::uint32_t thread_stride = 1;  ///< A thread's coordinate is `index / thread_stride % threads`.
  std::uint32_t run = 1;            ///< Slots that a thread takes in one turn.
  std::uint32_t step = 1;           ///< Positions between those slots; other threads fill the gaps.
  /// Above 1, the coordinates come in so many equal runs. `index / far_stride % far_threads` then
  /// says which run, and `thread_stride` counts only within it.
  std::uint32_t far_threads = 1;
  std::uint32_t far_stride = 1;
  bool operator==(const Axis&) const = default;

  /// Positions that all threads cover in one turn.
  [[nodiscard]] std::uint32_t period() const { return threads * run; }
  [[nodiscard]] std::uint32_t offset(std::uint32_t slot) const {
    return slot / run * period() + slot % run * step;
  }
  [[nodiscard]] std::uint32_t last_base() const { return period() - 1 - (run - 1) * step; }
  /// Slots that some thread needs for an axis of this length.
  [[nodiscard]] std::uint32_t slots(std::uint32_t length) const;

  ir::ValueId coordinate(ir::Builder& builder, ir::ValueId thread) const;
  ir::ValueId base(ir::Builder& builder, ir::ValueId thread) const;
};

struct Layout {
  Axis rows;
  Axis cols;
  bool operator==(const Layout&) const = default;
};

/// Gives the layout for the sum of an `mma`.
using AccumulatorLayout = std::function<Layout(const ir::Inst& mma)>;

/// A block of rows by a block of columns for each thread, for a product in plain arithmetic.
Layout register_block_layout(const ir::Type& sum, std::uint32_t threads);

/// Gives every tile of a kernel a layout. Tiles that meet in a map, a reduction, a sum of products
/// or a construct share one, so only a transposition ever has to move data between threads.
ir::ValueMap<Layout> plan_layouts(const ir::Module& module, std::uint32_t threads,
                                  const AccumulatorLayout& accumulator);

}  // namespace wavekiln::tile
