// What a fragment shader is given: interpolated inputs, built-in ones and derivatives.
#include <cmath>

#include "driver/graphics/fixture.h"

namespace wavekiln::test {
namespace {

class FragmentInputs : public Graphics {
 protected:
  /// A plane that recedes to the right and downwards.
  static double inverse_w(double x, double y) { return 1 - x / 400 - y / 300; }
  /// The colour of `slanted` anywhere. Its first two channels, over w, are the place itself.
  static Texel color_at(double x, double y) {
    return {x / inverse_w(x, y), y / inverse_w(x, y), 1, 1};
  }
  static Vertices slanted(const std::vector<std::array<double, 2>>& corners) {
    Vertices vertices;
    for (const auto& [x, y] : corners) {
      const Texel color = color_at(x, y);
      vertices.push_back({at(x, y, 0.25 + x / 512, 1 / inverse_w(x, y)),
                          {static_cast<float>(color[0]), static_cast<float>(color[1]), 1, 1}});
    }
    return vertices;
  }
  static Vertices slanted() {
    return slanted({{0, 0}, {width, 0}, {0, height}, {0, height}, {width, 0}, {width, height}});
  }
  static std::array<double, 2> place_of(const Place& place, int sample) {
    return {place.x + sample_places[sample][0], place.y + sample_places[sample][1]};
  }

  /// A triangle with an edge that cuts pixels in every way, and the samples that it has.
  static Vertices wedge() { return slanted({{0, 0}, {131, 0}, {0, 71}}); }
  static unsigned in_wedge(const Place& place) {
    unsigned mask = 0;
    for (int s = 0; s < 4; ++s) {
      const auto [x, y] = place_of(place, s);
      if (x * 71 + y * 131 < 131 * 71) mask |= 1U << s;
    }
    return mask;
  }

  /// Several shaders show one thing or another, by their first constant.
  Picture shown(const State& state, const Vertices& vertices, std::uint32_t which,
                VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT) {
    const Frame into = frame({.samples = samples});
    render(into, [&](VkCommandBuffer commands) {
      push(commands, Words{which});
      draw(commands, state, vertices, into);
    });
    return read(into);
  }

  static constexpr VkSampleCountFlagBits four = VK_SAMPLE_COUNT_4_BIT;
};

TEST_F(FragmentInputs, FragCoordHasThePixelsCentreItsDepthAndOneOverW) {
  const auto expected = [](const Place& at) {
    const double x = at.x + 0.5;
    return Texel{x, at.y + 0.5, 0.9 - 0.5 * (0.25 + x / 512), inverse_w(x, at.y + 0.5)};
  };
  const State state{.fragment = "frag_coord", .viewport = {0, 0, width, height, 0.9F, 0.4F}};
  EXPECT_TRUE(shows(shown(state, slanted(), 0), expected, 1e-6));
  EXPECT_TRUE(shows(shown(state, slanted(), 0, four), expected, 1e-6));
}

TEST_F(FragmentInputs, DerivativesAreDifferencesInAQuadEvenAtAnEdge) {
  // The shader takes those of the product of the first two channels.
  const auto value = [](int x, int y) {
    const Texel color = color_at(x + 0.5, y + 0.5);
    return color[0] * color[1] / 100;
  };
  const auto along_x = [&](int x, int y) { return value(x | 1, y) - value(x & ~1, y); };
  const auto along_y = [&](int x, int y) { return value(x, y | 1) - value(x, y & ~1); };
  const Picture fine = shown({.fragment = "derivatives"}, wedge(), 0);
  const Picture coarse = shown({.fragment = "derivatives"}, wedge(), 1);
  const auto is_drawn = [](const Place& at) {
    return (at.x + 0.5) * 71 + (at.y + 0.5) * 131 < 131 * 71;
  };
  const auto expected = [&](const Place& at) {
    const double x = along_x(at.x, at.y);
    const double y = along_y(at.x, at.y);
    return is_drawn(at) ? Texel{x, y, std::abs(x) + std::abs(y), 1} : Texel{};
  };
  EXPECT_TRUE(shows(fine, expected, 1e-3));
  // A coarse one may come from the other row or column.
  EXPECT_TRUE(shows(coarse, expected, 0.06));
}

TEST_F(FragmentInputs, QuadOperationsReachTheNeighbouringPixels) {
  const Picture picture = shown({.fragment = "quads"}, wedge(), 0);
  EXPECT_TRUE(shows(picture, [](const Place& at) {
    if ((at.x + 0.5) * 71 + (at.y + 0.5) * 131 >= 131 * 71) return Texel{};
    const auto name = [](int x, int y) { return 1000.0 * y + x; };
    return Texel{name(at.x ^ 1, at.y), name(at.x, at.y ^ 1), name(at.x ^ 1, at.y ^ 1),
                 name(at.x & ~1, at.y | 1)};
  }));
}

TEST_F(FragmentInputs, TheLevelOfDetailFollowsTheTexelsThatAPixelSpans) {
  const Image image = make(Image{VK_FORMAT_R32_SFLOAT, {64, 64, 1}, 1, 7});
  for (std::uint32_t level = 0; level < 7; ++level)
    upload(image, Floats(4096 >> 2 * level, static_cast<float>(level)), level);
  VkImageView texture = view(image);
  VkSampler filter = sampler({.mipmapMode = VK_SAMPLER_MIPMAP_MODE_LINEAR, .maxLod = 100});
  for (const auto& [across, down] : {std::pair{0.25, 0.5}, {2, 1}, {1, 8}, {5.657, 3}, {900, 1}}) {
    Vertices vertices = wedge();
    for (std::size_t i = 0; i < 3; ++i) {
      const double x = i == 1 ? 131 : 0;
      const double y = i == 2 ? 71 : 0;
      vertices[i] = {at(x, y),
                     {static_cast<float>(x * across / 64), static_cast<float>(y * down / 64)}};
    }
    const Frame into = frame();
    render(into, [&](VkCommandBuffer commands) {
      push(commands, texture_slot, texture, filter);
      draw(commands, {.fragment = "levels"}, vertices, into);
    });
    const double level = std::log2(std::max(across, down));
    const auto within = [](double value) { return std::clamp(value, 0.0, 6.0); };
    const auto expected = [&](const Place& at) -> std::optional<Texel> {
      if (in_wedge(at) != 15) return std::nullopt;
      return Texel{within(level), within(level + 1.5), within(level), level};
    };
    // Vulkan lets the logarithm be a straight line between powers of two.
    EXPECT_TRUE(shows(read(into), expected, across == 5.657 ? 0.09 : 0.01)) << level;
  }
}

TEST_F(FragmentInputs, VaryingsOfEveryShapeArrive) {
  // The shader counts those that are wrong, and tells one that is interpolated.
  const auto expected = [](const Place& at) {
    return Texel{0, color_at(at.x + 0.5, at.y + 0.5)[0], 0, 1};
  };
  EXPECT_TRUE(shows(shown({"varyings", "varyings"}, slanted(), 1), expected, 1e-3));
}

TEST_F(FragmentInputs, ClipAndCullDistancesAreInterpolated) {
  const auto expected = [](const Place& at) {
    const Texel color = color_at(at.x + 0.5, at.y + 0.5);
    return Texel{color[0] + 1, color[1] + 7, color[1] - 20, 1};
  };
  EXPECT_TRUE(shows(shown({"distances", "distances"}, slanted(), 0), expected, 1e-3));
}

TEST_F(FragmentInputs, TheSampleMaskHasTheCoveredSamplesThatThePipelineAllows) {
  for (const unsigned allowed : {15U, 13U}) {
    EXPECT_TRUE(shows(shown({.fragment = "coverage", .sample_mask = allowed}, wedge(), 0, four),
                      [&](const Place& at) {
                        const unsigned mask = in_wedge(at) & allowed;
                        return grey((mask >> at.sample & 1) != 0 ? mask : 0);
                      }));
  }
}

TEST_F(FragmentInputs, ACentroidLiesInsideBothThePixelAndTheTriangle) {
  for (const std::uint32_t by_function : {0, 1}) {
    const Picture picture = shown({.fragment = "centroid"}, wedge(), by_function, four);
    int at_edge = 0;
    for (std::size_t i = 0; i < picture.texels.size(); ++i) {
      const Place at = picture.place_of(i);
      if ((in_wedge(at) >> at.sample & 1) == 0) continue;
      at_edge += in_wedge(at) != 15 ? 1 : 0;
      // Undoes `color_at`.
      const auto [u, v, unused, opaque] = picture.texels[i];
      const double w = 1 + u / 400 + v / 300;
      ASSERT_NEAR(u / w, at.x + 0.5, 0.5) << at;
      ASSERT_NEAR(v / w, at.y + 0.5, 0.5) << at;
      ASSERT_LT(u / w * 71 + v / w * 131, 131 * 71 + 0.1) << at;
    }
    EXPECT_GT(at_edge, 200);
  }
}

TEST_F(FragmentInputs, ASampleHasItsOwnNumberPlaceMaskAndInputs) {
  const auto where_covered = [](const std::function<Texel(const Place&)>& value) {
    return [value](const Place& at) {
      return (in_wedge(at) >> at.sample & 1) != 0 ? value(at) : Texel{};
    };
  };
  const auto builtins = [](const Place& at) {
    const auto [x, y] = sample_places[at.sample];
    return Texel{1.0 * at.sample, x, y, 1.0 * (1 << at.sample)};
  };
  const auto input = [](const Place& at) {
    const auto [x, y] = place_of(at, at.sample);
    return color_at(x, y);
  };
  const auto coordinates = [](const Place& at) {
    const auto [x, y] = place_of(at, at.sample);
    return Texel{x, y, 0.25 + x / 512, inverse_w(x, y)};
  };
  EXPECT_TRUE(shows(shown({.fragment = "samples"}, wedge(), 0, four), where_covered(builtins)));
  EXPECT_TRUE(shows(shown({.fragment = "samples"}, wedge(), 1, four), where_covered(input), 1e-3));
  EXPECT_TRUE(shows(shown({.fragment = "frag_coord", .shades_samples = true}, wedge(), 0, four),
                    where_covered(coordinates), 1e-6));
  EXPECT_TRUE(shows(shown({.fragment = "samples"}, slanted(), 0), {0, 0.5, 0.5, 1}));
}

TEST_F(FragmentInputs, AreInterpolatedAtAnySampleOrOffset) {
  for (std::uint32_t sample = 0; sample < 4; ++sample) {
    const auto expected = [&](const Place& at) {
      const auto [x, y] = place_of(at, static_cast<int>(sample));
      const Texel moved = color_at(at.x + 0.25, at.y + 0.5 + sample / 8.0);
      return Texel{color_at(x, y)[0], color_at(x, y)[1], moved[0], moved[1]};
    };
    EXPECT_TRUE(
        shows(shown({.fragment = "interpolate_at"}, slanted(), sample, four), expected, 2e-3));
  }
}

TEST_F(FragmentInputs, OwnHelpersMayIndexABufferFromBesideTheirTriangle) {
  // Slivers, beside which the index is in the millions.
  Vertices slivers;
  for (int x = 1; x < width; x += 5) {
    slivers = slivers + Vertices{{at(x + 0.5 - 0x1p-8, 0), {0}},
                                 {at(x + 0.5 - 0x1p-8, 2 * height), {0}},
                                 {at(x + 0.5 + 0x1p-7, 0), {1 << 15}}};
  }
  const Buffer table = buffer(Words(1 << 15, 7));
  const Frame into = frame();
  render(into, [&](VkCommandBuffer commands) {
    push(commands, table);
    draw(commands, {.fragment = "look_up"}, slivers, into);
  });
  EXPECT_TRUE(shows(read(into), [](const Place& at) { return Texel{at.x % 5 == 1 ? 7.0 : 0}; }));
}

}  // namespace
}  // namespace wavekiln::test
