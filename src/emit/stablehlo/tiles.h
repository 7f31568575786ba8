// The tile operations, for all trips of `distribute` at once.
#pragma once

#include "emit/stablehlo/memory.h"
#include "ir/types.h"

namespace wavekiln::emit::stablehlo {

/// `dims` with the sides of a tile.
Dims with_sides(Dims dims, const ir::Type& tile);

/// Where each trip's tile lies.
struct TilePlace {
  Pointer data;
  /// Of the batch, the rows and the columns:
  std::array<std::uint64_t, 3> lengths;
  std::array<std::uint64_t, 3> strides;
  std::array<Array, 3> coordinates;  ///< Counted in tiles.
  const ir::Type& tile;
};

Array load_tile(Arrays& arrays, const TilePlace& place, const Array& fill);
void store_tile(Arrays& arrays, const TilePlace& place, const Array& value, const Array& mask);

Array transpose_tile(Arrays& arrays, const Array& x);
Array reduce_tile(Arrays& arrays, ir::Combine combine, const Array& x, const ir::Type& tile,
                  Axis axis);
/// `a` and `b` have their tiles' full sides.
Array multiply_tiles(Arrays& arrays, Array a, Array b, const Array& sum, ir::Factors factors);

}  // namespace wavekiln::emit::stablehlo
