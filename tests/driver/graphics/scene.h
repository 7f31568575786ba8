// Scenes that both the device and the reference can draw, and seeded random ones.
#pragma once

#include <random>

#include "driver/graphics/state.h"

namespace wavekiln::test {

enum class Interpolation : std::uint8_t { perspective, linear, flat };

/// Its shaders are scene.vert or clipping.vert, and scene.frag, eight_targets.frag or dual.frag.
struct Draw {
  State state;
  bool keeps_pipeline = false;  ///< Only dynamic state differs from the draw before.
  Interpolation interpolation{};
  Vertices vertices;
  std::vector<std::uint32_t> indices;  ///< All ones is a restart.
  unsigned index_bytes = 4;
  std::uint32_t first = 0;  ///< Index, or vertex if there are none.
  std::int32_t vertex_offset = 0;
  std::vector<Vec4> shifts{{}};  ///< For each instance, in normalised device coordinates.
  std::uint32_t first_instance = 0;
};

struct Scene {
  Attachments attachments;
  std::vector<Draw> draws;
};

/// The same numbers with every standard library.
class Random {
 public:
  explicit Random(unsigned seed) : bits_(seed) {}

  unsigned below(std::size_t count) { return bits_() % count; }
  bool one_in(unsigned count) { return below(count) == 0; }
  double between(double low, double high) { return low + (high - low) * (bits_() * 0x1p-32); }
  /// A multiple of `step`.
  double between(double low, double high, double step);
  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  /// In 255ths, and a little beyond both 0 and 1.
  Vec4 color();

 private:
  std::mt19937 bits_;
};

/// With the vertex shader and the vertex input of a scene.
State scene_state();
/// Triangles that lie in view, with flat colours, and cover the target about twice.
Draw random_triangles(Random& random, const State& state);
/// Successive seeds go through the formats in turn. Every fourth scene has long draws of tiny
/// primitives.
Scene random_scene(unsigned seed);

}  // namespace wavekiln::test
