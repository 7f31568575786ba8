// Each operation works on runs of rows, which are counted through all the slices.
#include "raster/transfer.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "support/error.h"
#include "support/thread_pool.h"

namespace wavekiln::raster {
namespace {

/// Moving fewer bytes than this takes less time than waking a thread.
constexpr std::uint64_t bytes_for_a_thread = 512 << 10;
/// Converting a texel takes about as long as moving this many bytes.
constexpr std::uint64_t bytes_for_a_conversion = 256;

/// Calls `work(y, z, rows)` for runs of rows that cover a box. None leaves its slice.
template <class Work>
void for_each_run(const Sides& sides, std::uint64_t texel_cost, const Work& work) {
  class Rows final : public ParallelWork {
   public:
    Rows(std::uint64_t height, const Work& each) : height_(height), each_(each) {}
    void run(unsigned /*thread*/, std::uint64_t begin, std::uint64_t end) const noexcept override {
      while (begin < end) {
        const std::uint64_t rows = std::min(end - begin, height_ - begin % height_);
        each_(begin % height_, begin / height_, rows);
        begin += rows;
      }
    }

   private:
    std::uint64_t height_;
    const Work& each_;
  };
  const std::uint64_t rows = std::uint64_t{sides[1]} * sides[2];
  const std::uint64_t shares = rows * sides[0] * texel_cost / bytes_for_a_thread;
  const Rows all(sides[1], work);
  if (shares < 2) return all.run(0, 0, rows);
  run_in_parallel(all, rows,
                  static_cast<unsigned>(std::min<std::uint64_t>(shares, usable_threads())));
}

/// Where one texel of a blit comes from, along one axis.
struct Tap {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
  float weight = 0;  ///< Of the second.
};

/// For each texel between the `to` corners, from the lower one on.
std::vector<Tap> taps_along(std::array<std::int32_t, 2> from, std::uint32_t side,
                            std::array<std::int32_t, 2> to, Filtering filter) {
  const auto inside = [&](double index) {
    return static_cast<std::uint32_t>(std::clamp(index, 0.0, side - 1.0));
  };
  std::vector<Tap> taps;
  for (std::int32_t i = std::ranges::min(to); i < std::ranges::max(to); ++i) {
    double place = (i + 0.5 - to[0]) * (from[1] - from[0]) / (to[1] - to[0]) + from[0];
    if (filter == Filtering::linear) place -= 0.5;
    const double whole = std::floor(place);
    Tap tap{inside(whole), inside(whole + 1), static_cast<float>(place - whole)};
    if (filter == Filtering::nearest || tap.first == tap.second) tap.weight = 0;
    taps.push_back(tap);
  }
  return taps;
}

template <class Read>
Color blend(const Tap& tap, const Read& read) {
  Color color = read(tap.first);
  if (tap.weight == 0) return color;
  const Color other = read(tap.second);
  for (std::size_t i = 0; i < 4; ++i) {
    const auto first = std::bit_cast<float>(color[i]);
    color[i] =
        std::bit_cast<std::uint32_t>(first + (std::bit_cast<float>(other[i]) - first) * tap.weight);
  }
  return color;
}

}  // namespace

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

void blit(const Surface& from, const std::array<Corner, 2>& from_corners, const Surface& to,
          const std::array<Corner, 2>& to_corners, Filtering filter) {
  const Surface target = to.between(to_corners);
  if (from.format.scalar() != DType::f32) filter = Filtering::nearest;
  std::array<std::vector<Tap>, 3> taps;
  bool blends = false;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    taps[axis] = taps_along({from_corners[0][axis], from_corners[1][axis]}, from.sides[axis],
                            {to_corners[0][axis], to_corners[1][axis]}, filter);
    blends |= std::ranges::any_of(taps[axis], [](const Tap& tap) { return tap.weight != 0; });
  }
  const bool converts = blends || from.format != to.format;
  const auto make_texel = [&](const Tap& x, const Tap& y, const Tap& z, std::byte* texel) {
    if (!converts) {
      std::memmove(texel, from.at(x.first, y.first, z.first), to.format.bytes);
      return;
    }
    const Color color = blend(z, [&](std::size_t k) {
      return blend(y, [&](std::size_t j) {
        return blend(x, [&](std::size_t i) { return decode(from.format, from.at(i, j, k)); });
      });
    });
    encode(to.format, color, texel);
  };
  for_each_run(target.sides, converts ? bytes_for_a_conversion : largest_texel,
               [&](std::size_t first, std::size_t z, std::size_t rows) {
                 for (std::size_t y = first; y < first + rows; ++y) {
                   for (std::size_t x = 0; x < target.sides[0]; ++x) {
                     make_texel(taps[0][x], taps[1][y], taps[2][z], target.at(x, y, z));
                   }
                 }
               });
}

}  // namespace wavekiln::raster
