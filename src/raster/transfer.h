// Copying, filling and scaling boxes of texels on the host. Large ones are shared among the cores.
#pragma once

#include "raster/view.h"

namespace wavekiln::raster {

/// Along x, y and z, where z counts slices or layers.
using Sides = std::array<std::uint32_t, 3>;
using Corner = std::array<std::int32_t, 3>;

/// A box of texels in memory.
struct Surface {
  Format format;
  std::byte* first = nullptr;
  Sides sides{};
  std::size_t row_bytes = 0;  ///< From one row to the next.
  std::size_t slice_bytes = 0;

  [[nodiscard]] std::byte* at(std::size_t x, std::size_t y, std::size_t z) const {
    return first + z * slice_bytes + y * row_bytes + x * format.bytes;
  }
  /// Throws `invalid_argument` if the part reaches outside.
  [[nodiscard]] Surface part(const Corner& corner, const Sides& size) const;
  /// The same for two opposite corners, in any order.
  [[nodiscard]] Surface between(const std::array<Corner, 2>& corners) const;
};

/// Throws `invalid_argument` unless both have the same sides and the same bytes to a texel.
void copy(const Surface& from, const Surface& to);
void fill(const Surface& surface, const Color& color);

/// Scales the box between two corners of `from` to that between two of `to`, converting the
/// texels. Corners in the other order mirror an axis. A filter stops at the edges of `from`.
void blit(const Surface& from, const std::array<Corner, 2>& from_corners, const Surface& to,
          const std::array<Corner, 2>& to_corners, Filtering filter);

}  // namespace wavekiln::raster
