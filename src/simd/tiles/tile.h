// A tile on a CPU is either in a buffer, or a recipe that gives any element on demand. Loops are
// made only for what consumes a tile, so a chain of loads and maps fuses into its consumer's loop.
#pragma once

#include <memory>

#include "ir/builder.h"

namespace wavekiln::simd {

/// The part of a matrix under a tile.
struct Window {
  ir::ValueId data = ir::no_value;
  ir::ValueId first = ir::no_value;  ///< The index of the tile's first element.
  ir::ValueId row_stride = ir::no_value;
  /// How many of the tile's rows and columns lie inside the matrix.
  std::array<ir::ValueId, 2> inside{};
  std::array<ir::ValueId, 2> beyond{};  ///< The matrix's rows and columns after those.

  /// `access` is a tile_load or tile_store of a tile of this `type`.
  static Window of(ir::Builder& builder, const ir::Inst& access, const ir::Type& type);
  [[nodiscard]] ir::ValueId pointer(ir::Builder& builder, ir::ValueId row, ir::ValueId col) const;
};

struct Tile;
using TilePointer = std::shared_ptr<const Tile>;

struct Tile {
  DType element{};
  std::array<std::uint32_t, 2> sides{};

  /// A load, full, iota, map or transpose; null for a tile in a buffer.
  const ir::Inst* recipe = nullptr;
  std::vector<TilePointer> inputs;
  Window window;
  unsigned cost = 0;  ///< Roughly, instructions for each element.

  ir::ValueId buffer = ir::no_value;
  std::uint32_t pitch = 0;  ///< Elements from one row of the buffer to the next.

  [[nodiscard]] bool is(ir::Op op) const { return recipe != nullptr && recipe->op == op; }
  [[nodiscard]] ir::ValueId pointer(ir::Builder& builder, ir::ValueId row, ir::ValueId col) const;
  /// Whether an element of this tile depends on `other`; if `elsewhere`, on another place there.
  [[nodiscard]] bool reads(const Tile& other, bool elsewhere) const;
};

/// A row or column of a tile, which is walked in vectors.
struct Line {
  unsigned axis = 1;  ///< The one that the position runs along.
  ir::ValueId index = ir::no_value;
};

/// How many elements from the start of `line` need no load to be checked against an edge. No value
/// if the tile loads nothing.
ir::ValueId unchecked_length(ir::Builder& builder, const Tile& tile, const Line& line);

/// Builds one thread's code for an element.
ir::ValueId element_of(ir::Builder& builder, const Tile& tile, const Line& line,
                       ir::ValueId position, bool checked);

/// From where on along `axis` all of `tile` is known to be zeros, or else its side.
ir::ValueId zeros_from(ir::Builder& builder, const Tile& tile, unsigned axis);

/// The one load of a whole tile that `tile` is made from, or null; and whether it is transposed.
std::pair<const Tile*, bool> sole_load(const Tile& tile);

/// Asks for the memory that a row will load from to be brought into cache.
void prefetch_row(ir::Builder& builder, const Tile& tile, ir::ValueId row);

}  // namespace wavekiln::simd
