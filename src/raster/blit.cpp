// Any formats can be blitted through `decode` and `encode`. Those whose channels are bytes, as in
// nearly every chain of levels, have faster ways: in integers for unorm, and with tables for sRGB.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <vector>

#include "raster/runs.h"
#include "raster/transfer.h"

namespace wavekiln::raster {
namespace {

// Making a texel takes about as long as moving this many bytes.
constexpr std::uint64_t cost_of_any_texel = 256;
constexpr std::uint64_t cost_of_bytes = 32;

/// Where one texel of a blit comes from, along one axis.
struct Tap {
  std::uint32_t first = 0;
  std::uint32_t second = 0;
  float weight = 0;         ///< Of the second.
  std::uint32_t parts = 0;  ///< The same in 256ths.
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
    tap.parts = static_cast<std::uint32_t>(std::lround(tap.weight * 256));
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

bool has_weight(const std::vector<Tap>& taps) {
  return std::ranges::any_of(taps, [](const Tap& tap) { return tap.weight != 0; });
}

/// Whether each tap is the mean of the next two texels.
bool halves(const std::vector<Tap>& taps) {
  for (std::size_t i = 0; i < taps.size(); ++i) {
    if (taps[i].parts != 128 || taps[i].first != taps[0].first + 2 * i) return false;
  }
  return true;
}

bool has_srgb(const Format& format) { return format.channels[0].numeric == Numeric::srgb; }

/// Whether each byte of a texel is a channel of unorm or sRGB.
bool is_bytes(const Format& format) {
  return format.bytes == std::ranges::count_if(format.channels, [](Channel channel) {
           return channel.bits == 8 &&
                  (channel.numeric == Numeric::unorm || channel.numeric == Numeric::srgb);
         });
}

/// The texels of the upper row, and then of the lower.
using Square = std::array<std::uint32_t, 4>;

/// All four bytes at once, each in 16 bits of a u64 and then in 32. The result is rounded once.
std::uint32_t blend_unorm(const Square& texels, const Tap& x, const Tap& y) {
  constexpr std::uint64_t bytes = 0x00FF00FF00FF00FF;
  constexpr std::uint64_t halves = 0x0000FFFF0000FFFF;
  const auto spread = [](std::uint64_t texel) { return (texel | texel << 24) & bytes; };
  const auto mix = [](std::uint64_t a, std::uint64_t b, const Tap& tap) {
    return (a << 8) + (b - a) * tap.parts;
  };
  const std::uint64_t upper = mix(spread(texels[0]), spread(texels[1]), x);
  const std::uint64_t lower = mix(spread(texels[2]), spread(texels[3]), x);
  const auto down = [&](int shift) {
    return (mix(upper >> shift & halves, lower >> shift & halves, y) + 0x800000008000) >> 16 &
           halves;
  };
  const std::uint64_t all = down(0) | down(16) << 16;
  return static_cast<std::uint32_t>(all | all >> 24);
}

/// The means of squares of four texels, in pieces of a fixed size, which compilers vectorise. Gives
/// how many of the `count` it made.
template <class Texel>
std::size_t halve_unorm(const std::byte* upper, const std::byte* lower, std::size_t count,
                        std::byte* target) {
  constexpr std::size_t piece = 16;
  constexpr auto bytes = static_cast<Texel>(0x00FF00FF);
  constexpr auto twos = static_cast<Texel>(0x00020002);
  std::size_t done = 0;
  for (; done + piece <= count; done += piece) {
    std::array<Texel, 2 * piece> a{};
    std::array<Texel, 2 * piece> b{};
    std::memcpy(&a, upper + 2 * done * sizeof(Texel), sizeof a);
    std::memcpy(&b, lower + 2 * done * sizeof(Texel), sizeof b);
    std::array<Texel, piece> means{};
    for (std::size_t i = 0; i < piece; ++i) {
      const auto mean = [&](int shift) {
        return ((a[2 * i] >> shift & bytes) + (a[2 * i + 1] >> shift & bytes) +
                (b[2 * i] >> shift & bytes) + (b[2 * i + 1] >> shift & bytes) + twos) >>
                   2 &
               bytes;
      };
      means[i] = static_cast<Texel>(mean(0) | mean(8) << 8);
    }
    std::memcpy(target + done * sizeof(Texel), &means, sizeof means);
  }
  return done;
}

/// Between the codes of a byte and the numbers that they stand for.
struct Curve {
  static constexpr int steps = 1 << 14;

  explicit Curve(Numeric numeric) {
    const Format format{1, {{{0, 8, numeric}}}};
    for (std::size_t code = 0; code < numbers.size(); ++code) {
      const auto byte = static_cast<std::byte>(code);
      numbers[code] = std::bit_cast<float>(decode(format, &byte)[0]) * steps;
    }
    for (std::size_t i = 0; i < codes.size(); ++i) {
      encode(format, {std::bit_cast<std::uint32_t>((static_cast<float>(i) + 0.5F) / steps)},
             &codes[i]);
    }
  }

  std::array<float, 256> numbers{};          ///< In steps.
  std::array<std::byte, steps + 1> codes{};  ///< For the middle of each step.
};

/// For each byte of a texel. Only the fourth can be alpha.
std::array<const Curve*, 4> curves_of(const Format& format) {
  static const Curve straight(Numeric::unorm);
  static const Curve bent(Numeric::srgb);
  const Curve* const color = has_srgb(format) ? &bent : &straight;
  return {color, color, color, &straight};
}

class Blit {
 public:
  Blit(const Surface& from, const Surface& to, std::array<std::vector<Tap>, 3> taps)
      : from_(from), to_(to), taps_(std::move(taps)) {}

  void run() const {
    const bool blends = std::ranges::any_of(taps_, has_weight);
    if (!blends && from_.format == to_.format) return move_texels();
    // The channels must be in the same bytes, but that red and blue may change places.
    if (is_bytes(from_.format) && is_bytes(to_.format) && from_.format.bytes == to_.format.bytes &&
        !has_weight(taps_[2])) {
      switch (to_.format.bytes) {
        case 1: return convert_bytes<std::uint8_t>(blends);
        case 2: return convert_bytes<std::uint16_t>(blends);
        case 4: return convert_bytes<std::uint32_t>(blends);
        default: break;
      }
    }
    convert_texels();
  }

 private:
  template <class Make>
  void for_each_texel(std::uint64_t cost, const Make& make) const {
    for_each_row(to_.sides, cost, [&](std::size_t y, std::size_t z) {
      for (std::size_t x = 0; x < to_.sides[0]; ++x) {
        make(taps_[0][x], taps_[1][y], taps_[2][z], to_.at(x, y, z));
      }
    });
  }

  void move_texels() const {
    if (to_.format.bytes == 4) {
      return from_squares<std::uint32_t>(
          [](const Square& texels, const Tap&, const Tap&) { return texels[0]; });
    }
    for_each_texel(cost_of_bytes, [&](const Tap& x, const Tap& y, const Tap& z, std::byte* texel) {
      std::memmove(texel, from_.at(x.first, y.first, z.first), to_.format.bytes);
    });
  }

  void convert_texels() const {
    for_each_texel(cost_of_any_texel, [&](const Tap& x, const Tap& y, const Tap& z,
                                          std::byte* texel) {
      const Color color = blend(z, [&](std::size_t k) {
        return blend(y, [&](std::size_t j) {
          return blend(x, [&](std::size_t i) { return decode(from_.format, from_.at(i, j, k)); });
        });
      });
      encode(to_.format, color, texel);
    });
  }

  /// Each texel is what `make` gives for the four around its place.
  template <class Texel, class Make>
  void from_squares(const Make& make, bool may_halve = false) const {
    for_each_row(to_.sides, cost_of_bytes, [&](std::size_t row, std::size_t z) {
      const Make own = make;  // No store of a texel can change a copy.
      const Tap y = taps_[1][row];
      const std::byte* const upper = from_.at(0, y.first, taps_[2][z].first);
      const std::byte* const lower = from_.at(0, y.second, taps_[2][z].first);
      const auto load = [](const std::byte* start, std::size_t x) {
        std::uint32_t texel = 0;
        std::memcpy(&texel, start + x * sizeof(Texel), sizeof(Texel));
        return texel;
      };
      std::byte* target = to_.at(0, row, z);
      const std::size_t start = taps_[0][0].first * sizeof(Texel);
      const std::size_t done =
          may_halve && y.parts == 128
              ? halve_unorm<Texel>(upper + start, lower + start, to_.sides[0], target)
              : 0;
      target += done * sizeof(Texel);
      for (const Tap& x : std::span(taps_[0]).subspan(done)) {
        const std::uint32_t texel = own({load(upper, x.first), load(upper, x.second),
                                         load(lower, x.first), load(lower, x.second)},
                                        x, y);
        std::memcpy(target, &texel, sizeof(Texel));
        target += sizeof(Texel);
      }
    });
  }

  template <class Texel>
  void convert_bytes(bool blends) const {
    const auto ordered = [swaps = from_.format.channels[0].offset !=
                                  to_.format.channels[0].offset](std::uint32_t texel) {
      return swaps ? (texel & 0xFF00FF00) | std::rotl(texel & 0x00FF00FF, 16) : texel;
    };
    if (!blends && has_srgb(from_.format) == has_srgb(to_.format)) {
      return from_squares<Texel>(
          [=](const Square& texels, const Tap&, const Tap&) { return ordered(texels[0]); });
    }
    if (!has_srgb(from_.format) && !has_srgb(to_.format)) {
      return from_squares<Texel>([=](const Square& texels, const Tap& x,
                                     const Tap& y) { return ordered(blend_unorm(texels, x, y)); },
                                 from_.format == to_.format && halves(taps_[0]));
    }
    from_squares<Texel>([=, in = curves_of(from_.format), out = curves_of(to_.format)](
                            const Square& texels, const Tap& x, const Tap& y) {
      std::uint32_t texel = 0;
#pragma GCC unroll 4
      for (std::size_t i = 0; i < sizeof(Texel); ++i) {
        const auto number = [&](std::size_t k) {
          return in[i]->numbers[texels[k] >> 8 * i & 0xFF];
        };
        const float upper = number(0) + (number(1) - number(0)) * x.weight;
        const float lower = number(2) + (number(3) - number(2)) * x.weight;
        const auto step = static_cast<int>(upper + (lower - upper) * y.weight);
        texel |= std::to_integer<std::uint32_t>(out[i]->codes[step]) << 8 * i;
      }
      return ordered(texel);
    });
  }

  const Surface& from_;
  const Surface& to_;
  std::array<std::vector<Tap>, 3> taps_;
};

}  // namespace

void blit(const Surface& from, const std::array<Corner, 2>& from_corners, const Surface& to,
          const std::array<Corner, 2>& to_corners, Filtering filter) {
  if (from.format.scalar() != DType::f32) filter = Filtering::nearest;
  const Surface target = to.between(to_corners);
  if (std::ranges::min(target.sides) == 0) return;
  std::array<std::vector<Tap>, 3> taps;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    taps[axis] = taps_along({from_corners[0][axis], from_corners[1][axis]}, from.sides[axis],
                            {to_corners[0][axis], to_corners[1][axis]}, filter);
  }
  Blit(from, target, std::move(taps)).run();
}

}  // namespace wavekiln::raster
