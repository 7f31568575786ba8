// Matrix products of tiles.
#pragma once

#include "simd/tiles/loops.h"

namespace wavekiln::simd {

/// The block of a sum that stays in registers is so many of them wide, and `strip_rows` high.
inline constexpr std::uint32_t panel_vectors = 2;
std::uint32_t strip_rows(const Target& target);

/// Whether a sum has so few columns that most of a block's lanes would idle, and dot products are
/// quicker. A register holds `width` elements.
bool takes_dots(std::uint64_t rows, std::uint64_t cols, std::uint64_t depth, std::uint32_t width);

/// Adds the product of `a` and `b` to `sum`, a buffer whose rows are whole vectors.
void multiply_tiles(const TileLoops& loops, const Tile& a, const Tile& b, const Tile& sum);

}  // namespace wavekiln::simd
