// What binning, the tile buffer and the compiled tile loops agree on.
//
// A tile is a square of pixels that one thread draws at a time, in a buffer of its own. There the
// pixels lie in blocks of one vector each, row by row both inside a block and among the blocks.
// Each sample has all the tile's pixels to itself.
#pragma once

#include <array>
#include <cstdint>

namespace wavekiln::render {

inline constexpr int tile_bits = 6;
inline constexpr std::int32_t tile_side = 1 << tile_bits;
inline constexpr std::int32_t tile_pixels = tile_side * tile_side;

/// Vertices are clipped to this range of pixels, in which an edge's function over a tile fits an
/// i32.
inline constexpr std::int32_t guard_band_low = -8192;
inline constexpr std::int32_t guard_band_high = 24575;

struct Block {
  /// For 4, 8 or 16 lanes.
  explicit constexpr Block(std::uint32_t lanes)
      : width(lanes == 4 ? 2 : 4), height(static_cast<std::int32_t>(lanes) / width) {}

  [[nodiscard]] constexpr std::int32_t pixels() const { return width * height; }
  /// Of a pixel among a tile's.
  [[nodiscard]] constexpr std::int32_t index(std::int32_t x, std::int32_t y) const {
    return (y & -height) * tile_side + (x & -width) * height + (y & (height - 1)) * width +
           (x & (width - 1));
  }

  std::int32_t width;
  std::int32_t height;
};

/// A triangle in one tile's bin. Points and lines have become pairs of these.
struct Triangle {
  static constexpr std::uint32_t back_bit = 1U << 31;

  /// Where their records start, in words. They run clockwise with y downwards, and enclose an area.
  std::array<std::uint32_t, 3> vertices;
  std::uint32_t provoking;  ///< The same, plus `back_bit` if it is a back face.
  float depth_bias;
  /// The first and last column and row that it may touch, from the lowest byte on: left, top,
  /// right, bottom.
  std::uint32_t box;
};

}  // namespace wavekiln::render
