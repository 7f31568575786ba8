// Copies and fills. Rows that are packed move in one piece.
#include "raster/transfer.h"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <vector>

#include "raster/runs.h"
#include "support/error.h"

namespace wavekiln::raster {

Surface Surface::part(const Corner& corner, const Sides& size) const {
  for (std::size_t axis = 0; axis < 3; ++axis) {
    if (corner[axis] < 0 || std::int64_t{corner[axis]} + size[axis] > sides[axis]) {
      fail(ErrorCode::invalid_argument,
           "a region of {} texels at ({}) reaches outside the {} there", join(size, "x"),
           join(corner, ", "), join(sides, "x"));
    }
  }
  return {format, at(corner[0], corner[1], corner[2]), size, row_bytes, slice_bytes};
}

Surface Surface::between(const std::array<Corner, 2>& corners) const {
  Corner low{};
  Sides size{};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    low[axis] = std::min(corners[0][axis], corners[1][axis]);
    size[axis] =
        static_cast<std::uint32_t>(std::abs(std::int64_t{corners[0][axis]} - corners[1][axis]));
  }
  return part(low, size);
}

void copy(const Surface& from, const Surface& to) {
  if (from.sides != to.sides || from.format.bytes != to.format.bytes) {
    fail(ErrorCode::invalid_argument, "{} texels of {} bytes cannot be copied to {} of {} bytes",
         join(from.sides, "x"), from.format.bytes, join(to.sides, "x"), to.format.bytes);
  }
  const std::size_t row = std::size_t{to.sides[0]} * to.format.bytes;
  const bool packed = from.row_bytes == row && to.row_bytes == row;
  for_each_run(to.sides, to.format.bytes, [&](std::size_t y, std::size_t z, std::size_t rows) {
    const std::size_t step = packed ? rows : 1;
    for (std::size_t i = y; i < y + rows; i += step) {
      std::memmove(to.at(0, i, z), from.at(0, i, z), row * step);
    }
  });
}

void fill(const Surface& surface, const Color& color) {
  const std::size_t bytes = surface.format.bytes;
  std::vector<std::byte> row(std::max(surface.sides[0], 1U) * bytes);
  encode(surface.format, color, row.data());
  for (std::size_t done = bytes; done < row.size(); done *= 2) {
    std::memcpy(&row[done], row.data(), std::min(done, row.size() - done));
  }
  copy({surface.format, row.data(), surface.sides, 0, 0}, surface);
}

}  // namespace wavekiln::raster
