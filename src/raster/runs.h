// Shares the rows of a box among the cores, if there is enough work for that.
#pragma once

#include <algorithm>

#include "raster/transfer.h"
#include "support/parallel_for.h"

namespace wavekiln::raster {

/// Calls `work(y, z, rows)` for runs of rows that cover a box. None leaves its slice. An element
/// takes about as long as moving `cost` bytes.
template <class Work>
void for_each_run(const Sides& sides, std::uint64_t cost, const Work& work) {
  constexpr std::uint64_t bytes_for_a_thread = 512 << 10;  // Fewer take less time than waking one.
  const std::uint64_t height = sides[1];
  const auto runs = [&](unsigned /*thread*/, std::uint64_t begin, std::uint64_t end) {
    while (begin < end) {
      const std::uint64_t rows = std::min(end - begin, height - begin % height);
      work(begin % height, begin / height, rows);
      begin += rows;
    }
  };
  const std::uint64_t rows = height * sides[2];
  const std::uint64_t shares = rows * sides[0] * cost / bytes_for_a_thread;
  if (shares < 2) return runs(0, 0, rows);
  parallel_for(rows, static_cast<unsigned>(std::min<std::uint64_t>(shares, usable_threads())),
               runs);
}

/// Calls `work(y, z)` for each row.
template <class Work>
void for_each_row(const Sides& sides, std::uint64_t cost, const Work& work) {
  for_each_run(sides, cost, [&](std::size_t first, std::size_t z, std::size_t rows) {
    for (std::size_t y = first; y < first + rows; ++y) work(y, z);
  });
}

}  // namespace wavekiln::raster
