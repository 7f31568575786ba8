// The caches bound the sides, and a model of the time picks among the ways to cut the result. Every
// call of a product comes here, so the search must stay short however many threads there are.
#include "simd/tiles/mma_schedule.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <vector>

#include "simd/tiles/multiply.h"
#include "support/math.h"

namespace wavekiln::simd {
namespace {

/// The largest tile of a for dot products.
constexpr std::uint64_t dotted_rows = 192;
constexpr std::uint64_t dotted_depth = 4096;

/// The side that cuts `size` into at most `parts`. Rounding it up lets near sizes share their code.
std::uint32_t side_for(std::uint64_t size, std::uint64_t parts, std::uint32_t multiple) {
  const std::uint64_t side = ceil_div(size, parts);
  return static_cast<std::uint32_t>(std::bit_ceil(side) < multiple ? std::bit_ceil(side)
                                                                   : round_up(side, multiple));
}

/// One way to cut a side of the result.
struct Cut {
  std::uint32_t side;
  double parts;
};

/// The different cuts from the coarsest to one with a part more for each further thread.
std::vector<Cut> cuts_of(std::uint64_t size, std::uint64_t longest, std::uint32_t multiple,
                         std::uint32_t threads) {
  std::vector<Cut> cuts;
  const std::uint64_t fewest = ceil_div(size, longest);
  for (std::uint64_t parts = fewest; parts < fewest + threads && parts <= size; ++parts) {
    const std::uint32_t side = side_for(size, parts, multiple);
    if (cuts.empty() || side < cuts.back().side)
      cuts.push_back({side, static_cast<double>(ceil_div(size, side))});
  }
  return cuts;
}

}  // namespace

MmaSchedule mma_schedule(const Target& target, const CacheSizes& caches, std::uint32_t threads,
                         DType type, const MmaProblem& problem) {
  const std::uint64_t m = std::max<std::uint64_t>(problem.m, 1);
  const std::uint64_t n = std::max<std::uint64_t>(problem.n, 1);
  const std::uint64_t k = std::max<std::uint64_t>(problem.k, 1);
  const auto bytes = std::max<std::uint32_t>(static_cast<std::uint32_t>(size_of(type)), 4);
  const std::uint32_t width = target.vector_bytes / bytes;
  const std::uint32_t panel_cols = panel_vectors * width;

  // A strip takes at most a third of the first cache level, the panels half of the second.
  const std::uint32_t deepest =
      std::clamp(caches.level1 / 3 / strip_rows(target), 256U, 1024U) / bytes;
  const std::uint32_t widest = std::clamp(caches.level2 / 2 / deepest / bytes, panel_cols, 512U);
  // Dot products read a as it lies, best in long runs. Short tiles of it then cost nothing more.
  const bool dots = takes_dots(std::min<std::uint64_t>(m / threads, dotted_rows),
                               side_for(std::min<std::uint64_t>(n, widest), 1, panel_cols),
                               std::min(k, dotted_depth), width);
  const std::uint64_t tallest = dots ? dotted_rows : 1024;
  MmaSchedule best{.k = side_for(k, ceil_div(k, dots ? dotted_depth : deepest), 16)};

  // Times are counted in products. Packing an element takes about as long as a register of them.
  const double packing = 2.0 * width;
  constexpr double sharing_out = 1e5;
  // Among many threads some are slow, as those that share a core, and the rest can only make up for
  // them if there are tiles to spare. This many tiles' time is lost at the end.
  const double lag = 1.6 * std::max(1 - 2.0 / threads, 0.0);
  const auto batches = static_cast<double>(std::max<std::uint64_t>(problem.batches, 1));
  const auto depth = static_cast<double>(k);
  const auto height = static_cast<double>(m);
  const auto length = static_cast<double>(n);
  const std::vector<Cut> row_cuts = cuts_of(m, tallest, strip_rows(target), threads);
  double least = std::numeric_limits<double>::infinity();
  for (const Cut& cols : cuts_of(n, widest, panel_cols, threads)) {
    for (const Cut& rows : row_cuts) {
      // Finer cuts only pack more, so none can win once an even share of this is too long.
      const double work = height * length + packing * (height * cols.parts + length * rows.parts);
      if (batches * depth * work / threads >= least) break;
      const double tiles = batches * rows.parts * cols.parts;
      const double each = depth * (static_cast<double>(rows.side) * round_up(cols.side, width) +
                                   packing * (rows.side + cols.side));
      const double share = tiles / threads;
      // Where all are equally fast, a last round that leaves threads idle is a loss of its own.
      const double idle = std::ceil(share) - share;
      const double time =
          tiles > 1 ? (share + std::max(idle, lag) + idle / 5) * each + sharing_out : each;
      if (time < least) {
        least = time;
        best.m = rows.side;
        best.n = cols.side;
      }
    }
  }
  return best;
}

}  // namespace wavekiln::simd
