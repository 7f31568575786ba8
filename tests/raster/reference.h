// Sampling in doubles, straight from the formulas of the Vulkan specification's "Image Operations".
#pragma once

#include <algorithm>
#include <cmath>
#include <random>

#include "raster/run_code.h"

namespace wavekiln::raster::testing {

using Point = std::array<double, 3>;
using Index = std::array<int, 3>;

/// An image whose channels have random values from 0 to 1.
class Picture {
 public:
  Picture(ImageKind image_kind, Index sides, unsigned levels,
          const Format& of = packed(Numeric::sfloat, {32}))
      : kind(image_kind), format(of), sides_(sides), levels_(levels) {
    std::mt19937 random(7);
    const auto any = [&] { return bits(static_cast<double>(random() % 1024) / 1024); };
    for (unsigned level = 0; level < levels; ++level) {
      starts_.at(level) = static_cast<std::uint32_t>(memory_.size() / format.bytes);
      const Index size = size_at(static_cast<int>(level));
      for (int i = 0; i < size[0] * size[1] * size[2]; ++i) {
        memory_.resize(memory_.size() + format.bytes);
        encode(format, {any(), any(), any(), any()}, &memory_[memory_.size() - format.bytes]);
      }
    }
    memory_.resize(memory_.size() + spare_bytes, std::byte{0xFF});  // As floats, NaNs.
  }

  [[nodiscard]] View view() {
    const auto count = [](auto number) { return static_cast<std::uint32_t>(number); };
    return {.state = {.format = format, .mipmapped = levels_ > 1, .volume = kind.axes == 3},
            .width = count(sides_[0]),
            .height = count(sides_[1]),
            .depth = count(sides_[2]),
            .levels = levels_,
            .texels = memory_.data(),
            .bytes = memory_.size(),
            .level_starts = &starts_};
  }

  [[nodiscard]] int level_count() const { return static_cast<int>(levels_); }

  [[nodiscard]] Index size_at(int level) const {
    const auto halved = [&](int side) { return std::max(side >> level, 1); };
    return {halved(sides_[0]), halved(sides_[1]), kind.axes == 3 ? halved(sides_[2]) : sides_[2]};
  }

  [[nodiscard]] double at(int level, Index i, std::size_t channel = 0) const {
    const Index size = size_at(level);
    const std::size_t texel = starts_.at(level) + (i[2] * size[1] + i[1]) * size[0] + i[0];
    return real(decode(format, &memory_.at(texel * format.bytes)).at(channel));
  }

  const ImageKind kind;
  const Format format;

 private:
  Index sides_;
  unsigned levels_;
  std::vector<std::byte> memory_;
  LevelStarts starts_{};
};

/// The table of face selection: s and t from 0 to 1, and the face.
inline Point face_of(Point r) {
  const auto [x, y, z] = r;
  const auto place = [](double sc, double tc, double rc, int face) {
    return Point{sc / std::abs(rc) / 2 + 0.5, tc / std::abs(rc) / 2 + 0.5, 1.0 * face};
  };
  if (std::abs(z) >= std::max(std::abs(x), std::abs(y))) {
    return z >= 0 ? place(x, -y, z, 4) : place(-x, -y, z, 5);
  }
  if (std::abs(y) >= std::abs(x)) return y >= 0 ? place(x, z, y, 2) : place(x, -z, y, 3);
  return x >= 0 ? place(-z, -y, x, 0) : place(z, -y, x, 1);
}

struct Reference {
  const Picture& picture;
  Sampler sampler;
  Index offset{};
  std::optional<double> depth;  ///< Compared with less_equal.
  std::size_t channel = 0;

  /// A texel beyond an edge lies where the ray through a point just past that edge meets the cube.
  [[nodiscard]] double cube_texel(int level, int i, int j, int face, int cube) const {
    const int side = picture.size_at(level)[0];
    const int inner_i = std::clamp(i, 0, side - 1);
    const int inner_j = std::clamp(j, 0, side - 1);
    if (i != inner_i && j != inner_j) {
      return (cube_texel(level, inner_i, j, face, cube) +
              cube_texel(level, i, inner_j, face, cube) +
              cube_texel(level, inner_i, inner_j, face, cube)) /
             3;
    }
    const double s = std::clamp((2.0 * i + 1) / side - 1, -1.0001, 1.0001);
    const double t = std::clamp((2.0 * j + 1) / side - 1, -1.0001, 1.0001);
    const std::array<Point, 6> rays{
        {{1, -t, -s}, {-1, -t, s}, {s, 1, t}, {s, -1, -t}, {s, -t, 1}, {-s, -t, -1}}};
    const Point hit = face_of(rays.at(face));
    return compared(picture.at(level,
                               {static_cast<int>(hit[0] * side), static_cast<int>(hit[1] * side),
                                static_cast<int>(hit[2]) + 6 * cube},
                               channel));
  }

  [[nodiscard]] double compared(double texel) const { return depth ? *depth <= texel : texel; }

  [[nodiscard]] double texel(int level, Index index) const {
    if (picture.kind.cube && sampler.state.seamless)
      return cube_texel(level, index[0], index[1], index[2] % 6, index[2] / 6);
    const auto mod = [](int a, int b) { return (a % b + b) % b; };
    const auto mirror = [](int a) { return a >= 0 ? a : -(1 + a); };
    for (unsigned axis = 0; axis < picture.kind.axes; ++axis) {
      const int size = picture.size_at(level)[axis];
      int& i = index[axis];
      switch (sampler.state.wrap[axis]) {
        case Wrap::repeat: i = mod(i, size); break;
        case Wrap::mirror: i = size - 1 - mirror(mod(i, 2 * size) - size); break;
        case Wrap::edge: i = std::clamp(i, 0, size - 1); break;
        case Wrap::mirror_once: i = std::min(mirror(i), size - 1); break;
        case Wrap::border:
          if (i < 0 || i >= size) return compared(real(sampler.state.border.at(channel)));
      }
    }
    return compared(picture.at(level, index, channel));
  }

  /// The first texel that a filter reads, and the weights of the next ones.
  [[nodiscard]] std::pair<Index, Point> locate(int level, Point place, double layer,
                                               Filtering filter) const {
    const Index size = picture.size_at(level);
    const int faces = picture.kind.cube ? 6 : 1;
    Index first{0, 0,
                faces * std::clamp(static_cast<int>(std::rint(layer)), 0, size[2] / faces - 1)};
    if (picture.kind.cube) {
      place = face_of(place);
      first[2] += static_cast<int>(place[2]);
    }
    Point weights{};
    for (unsigned axis = 0; axis < picture.kind.axes; ++axis) {
      double u = place[axis] * (sampler.state.unnormalized ? 1 : size[axis]) + offset[axis];
      if (filter == Filtering::linear) u -= 0.5;
      first[axis] = static_cast<int>(std::floor(u));
      if (filter == Filtering::linear) weights[axis] = u - std::floor(u);
    }
    return {first, weights};
  }

  /// Weights and values.
  using Parts = std::vector<std::pair<double, double>>;

  [[nodiscard]] double reduced(const Parts& parts) const {
    double sum = 0;
    double lowest = HUGE_VAL;
    double highest = -HUGE_VAL;
    for (const auto& [weight, value] : parts) {
      if (weight == 0) continue;
      sum += weight * value;
      lowest = std::min(lowest, value);
      highest = std::max(highest, value);
    }
    return std::array{sum, lowest, highest}.at(static_cast<std::size_t>(sampler.state.reduction));
  }

  [[nodiscard]] double in_level(int level, Point place, double layer, Filtering filter) const {
    const auto [first, weights] = locate(level, place, layer, filter);
    Parts parts;
    for (int tap = 0; tap < 8; ++tap) {
      Index index = first;
      double weight = 1;
      for (int axis = 0; axis < 3; ++axis) {
        index[axis] += tap >> axis & 1;
        weight *= (tap >> axis & 1) != 0 ? weights[axis] : 1 - weights[axis];
      }
      if (weight != 0) parts.emplace_back(weight, texel(level, index));
    }
    return reduced(parts);
  }

  [[nodiscard]] double sample(Point place, double layer, double lod, int levels) const {
    lod = std::clamp<double>(lod + sampler.lod_bias, sampler.min_lod, sampler.max_lod);
    const Filtering filter = lod <= 0 ? sampler.state.magnify : sampler.state.minify;
    const double d = std::clamp<double>(lod, 0, levels - 1);
    if (sampler.state.between_levels == Filtering::nearest) {
      return in_level(static_cast<int>(std::ceil(d + 0.5)) - 1, place, layer, filter);
    }
    const int high = static_cast<int>(d);
    return reduced({{1 - (d - high), in_level(high, place, layer, filter)},
                    {d - high, in_level(std::min(high + 1, levels - 1), place, layer, filter)}});
  }
};

}  // namespace wavekiln::raster::testing
