// Points, lines, polygon modes and depths, in cases that have one right picture.
#include <cmath>

#include "driver/graphics/fixture.h"
#include "driver/graphics/scene.h"

namespace wavekiln::test {
namespace {

using Primitives = Graphics;

constexpr auto points = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
constexpr auto lines = VK_PRIMITIVE_TOPOLOGY_LINE_LIST;
constexpr auto bresenham = VK_LINE_RASTERIZATION_MODE_BRESENHAM;

TEST_F(Primitives, APointIsASquareWithCoordinatesOfItsOwn) {
  for (const float size : {1.F, 7.F, 40.5F, 255.F}) {
    // The viewport turns the picture over, but not these coordinates.
    const State state{.fragment = "point_coord",
                      .topology = points,
                      .viewport = {0, height, width, -height, 0, 1}};
    const Picture picture = drawn(state, {{at(63.375, 60.625, 0.5, 2, state.viewport), {}, size}});
    const auto expected = [&](const Place& place) {
      const double s = 0.5 + (place.x + 0.5 - 63.375) / size;
      const double t = 0.5 + (place.y + 0.5 - 60.625) / size;
      return s > 0 && s < 1 && t > 0 && t < 1 ? Texel{s, t, 1, 1} : Texel{};
    };
    EXPECT_TRUE(shows(picture, expected, 1e-5)) << size;
  }
}

TEST_F(Primitives, APointsSizeIsClampedToTheDevicesRange) {
  const State state{.fragment = "flat", .topology = points};
  EXPECT_TRUE(
      shows(drawn(state, {{at(9.25, 9.25), {1, 1, 1, 1}, 0.01F}}), grey(1), {{9, 9}, {1, 1}}));
  EXPECT_TRUE(shows(drawn(state, {{at(68, 37), {1, 1, 1, 1}, 1e20F}}), grey(1)));
}

TEST_F(Primitives, AWideLineIsARectangleThatEndsAtItsVertices) {
  State state{.fragment = "flat", .topology = lines, .line_width = 6};
  const Attachments four{.samples = VK_SAMPLE_COUNT_4_BIT};
  EXPECT_TRUE(
      shows(drawn(state, {{at(130, 64)}, {at(10, 64)}}, four), grey(1), {{10, 61}, {120, 6}}));
  state.line_width = 100;
  EXPECT_TRUE(
      shows(drawn(state, {{at(60, 3)}, {at(60, 70)}}, four), grey(1), {{10, 3}, {100, 67}}));
}

TEST_F(Primitives, ABresenhamLineHasOneRunOfPixelsInEachColumnOrRowButItsLast) {
  Random random(8);
  for (int i = 0; i < 24; ++i) {
    const int thickness = 1 + i % 3;
    const auto place = [&](int side) { return 4 + static_cast<int>(random.below(side - 8)); };
    const std::array from{place(height), place(height)};
    const std::array to{place(i < 8 ? width : height), place(height)};
    const State state{.fragment = "flat",
                      .topology = lines,
                      .line_width = static_cast<float>(thickness),
                      .line_mode = bresenham};
    // Such lines ignore the places of samples.
    const Picture picture =
        drawn(state, {{at(from[0] + 0.5, from[1] + 0.5)}, {at(to[0] + 0.5, to[1] + 0.5)}},
              {.samples = i % 4 == 3 ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT});
    const int major = std::abs(to[0] - from[0]) >= std::abs(to[1] - from[1]) ? 0 : 1;
    const auto expected = [&](const Place& at) -> std::optional<Texel> {
      const std::array pixel{at.x, at.y};
      const double t = 1.0 * (pixel[major] - from[major]) / (to[major] - from[major]);
      if (t < 0 || t >= 1) return Texel{};
      const double off = std::abs(std::lerp(from[1 - major], to[1 - major], t) - pixel[1 - major]);
      if (std::abs(off - thickness / 2.0) < 0.01) return std::nullopt;
      return grey(off < thickness / 2.0 ? 1 : 0);
    };
    EXPECT_TRUE(shows(picture, expected)) << i;
    EXPECT_EQ(picture.sum(), std::abs(to[major] - from[major]) * thickness * picture.samples) << i;
  }
}

TEST_F(Primitives, AStripOfBresenhamLinesNeitherRepeatsNorSkipsAColumn) {
  Random random(9);
  for (const int way : {1, -1}) {
    Vertices strip;
    for (double x = 2.5; x < 130; x += random.between(3, 9, 0.25))
      strip.push_back({at(way > 0 ? x : width - x, random.between(62.5, 65.5, 0.25))});
    const Picture picture = drawn({.fragment = "flat",
                                   .topology = VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
                                   .line_mode = bresenham,
                                   .blends = {additive}},
                                  strip);
    for (int x = 17; x < 120; ++x) {
      double hits = 0;
      for (int y = 0; y < height; ++y) hits += picture[{x, y}][0];
      EXPECT_EQ(hits, 1) << "column " << x;
    }
  }
}

TEST_F(Primitives, PolygonModesDrawTheEdgesOrCornersOfFacesThatAreNotCulled) {
  const Vertex a{at(10.25, 9.75, 0.25), {1, 0, 0, 1}, 5};
  const Vertex b{at(120.75, 30.125, 0.5, 2), {0, 1, 0, 1}, 5};
  const Vertex c{at(50.125, 70.25, 0.75, 3), {0, 0, 1, 1}, 5};
  const Vertices faces{a, b, c, {at(5, 5)}, {at(5, 70)}, {at(90, 40)}};
  State polygons{.polygon_mode = VK_POLYGON_MODE_LINE,
                 .culled = VK_CULL_MODE_FRONT_BIT,
                 .line_width = 3,
                 .blends = {additive}};
  State direct = polygons;
  direct.topology = lines;
  const Picture edges = drawn(direct, {a, b, b, c, c, a});
  EXPECT_GT(edges.sum(), 100);
  EXPECT_TRUE(shows(drawn(polygons, faces), edges, 1e-3));

  // Each has the triangle's provoking vertex, and its facing.
  polygons.fragment = "facing";
  const auto of_back_face = [&](const Picture& shape) {
    return [&shape](const Place& place) {
      const double hits = std::round(shape[place][3]);
      return Texel{hits, 0, 0, -hits};
    };
  };
  EXPECT_TRUE(shows(drawn(polygons, faces), of_back_face(edges)));
  direct.topology = points;
  polygons.polygon_mode = VK_POLYGON_MODE_POINT;
  const Picture corners = drawn(direct, {a, b, c});
  EXPECT_EQ(corners.sum(), 25);
  EXPECT_TRUE(shows(drawn(polygons, faces), of_back_face(corners)));
}

TEST_F(Primitives, FaceByTheirWindingOnTheScreenAndLinesAlwaysFaceFront) {
  const auto facing = [&](State state, const Vertices& vertices) {
    state.fragment = "facing";
    return drawn(state, vertices)[{60, 37}][3];
  };
  const Vertices clockwise = rectangle(everywhere);
  EXPECT_EQ(facing({}, clockwise), -1);
  EXPECT_EQ(facing({.front_face = VK_FRONT_FACE_CLOCKWISE}, clockwise), 1);
  EXPECT_EQ(facing({.viewport = {0, height, width, -height, 0, 1}}, clockwise), 1);
  EXPECT_EQ(facing({.topology = lines, .culled = VK_CULL_MODE_FRONT_AND_BACK},
                   {{at(100, 37.5)}, {at(0, 37.5)}}),
            1);
}

TEST_F(Primitives, AViewportWithFractionsClipsEachSample) {
  const VkViewport view{10.25, 7.75, 100.5, 60.5, 0, 1};
  const Picture picture = drawn({.fragment = "flat", .viewport = view},
                                {{{-3, -3, 0, 1}}, {{9, -3, 0, 1}}, {{-3, 9, 0, 1}}},
                                {.samples = VK_SAMPLE_COUNT_4_BIT});
  EXPECT_TRUE(shows(picture, [&](const Place& place) {
    const double x = place.x + sample_places[place.sample][0] - view.x;
    const double y = place.y + sample_places[place.sample][1] - view.y;
    return grey(x > 0 && x < view.width && y > 0 && y < view.height ? 1 : 0);
  }));
}

TEST_F(Primitives, DepthBiasAddsASlopeAndStepsUpToItsClamp) {
  // The depth rises by 2^-10 for each column, and stays in one binade.
  Vertices slope = rectangle(everywhere);
  for (Vertex& vertex : slope)
    vertex.position[2] = vertex.position[0] < 0 ? 0.25 : 0.25 + width * 0x1p-10;
  for (const auto& [bias, added] : {std::pair<DepthBias, double>{{4096, 0, 0}, 0x1p-13},
                                    {{0, 0, -3}, -3 * 0x1p-10},
                                    {{4096, 0.5, 2}, 0x1p-13 + 0x1p-9},
                                    {{4096, 0x1p-11, 2}, 0x1p-11},
                                    {{0, -0x1p-11, -2}, -0x1p-11},
                                    {{0, -0x1p-11, 2}, 0x1p-9}}) {
    const Frame into = frame({.colors = {}, .depth_stencil = VK_FORMAT_D32_SFLOAT});
    render(into, {.fragment = "", .biases_depth = true, .bias = bias, .tests_depth = true}, slope);
    const auto expected = [&](const Place& at) {
      return red(0.25 + (at.x + 0.5) * 0x1p-10 + added);
    };
    EXPECT_TRUE(shows(read(into.depth_stencil), expected, 2e-7)) << added;
  }
}

TEST_F(Primitives, OwnDepthBiasIsTheSameAllOverAClippedTriangle) {
  // Each loses the tip of a corner, and the rest has a sliver among its pieces.
  Random random(12);
  Vertices triangles;
  for (int i = 0; i < 30; ++i) {
    for (const auto& [left, top] : {std::pair{0, 0}, {width - 20, 0}, {60, height - 20}}) {
      const double x = left + random.between(0, 20, 0.25);
      triangles.push_back({at(x, top + random.between(0, 20, 0.25), 0.25 + x * 0x1p-10)});
    }
    triangles[3 * i + i % 3].clip_distances[0] = -0.002F;
  }
  State state = scene_state();
  state.vertex = "clipping";
  state.fragment = "";
  state.biases_depth = state.tests_depth = true;
  state.depth_comparison = VK_COMPARE_OP_GREATER;
  state.bias.slope = 64;
  const Frame into =
      frame({.colors = {}, .depth_stencil = VK_FORMAT_D32_SFLOAT, .clear_depth_stencil = {0}});
  render(into, [&](VkCommandBuffer commands) {
    bind_vertices(commands, std::vector<Vec4>(1), 1);
    draw(commands, state, triangles, into);
  });
  const Picture depths = read(into.depth_stencil);
  const auto expected = [&](const Place& at) {
    return depths[at][0] == 0 ? std::nullopt : std::optional(red(0.25 + (at.x + 64.5) * 0x1p-10));
  };
  EXPECT_TRUE(shows(depths, expected, 2e-5));
}

TEST_F(Primitives, InputsWithoutPerspectiveSurviveACornerAtInfinity) {
  // The near and far planes meet where w is zero, and this triangle reaches there.
  const Vertices corners{{{-1, -1, 0.5, 1}}, {{3, -1, 2, 1}}, {{0, 3, -1.5, -1}}};
  Draw draw{.state = scene_state(), .interpolation = Interpolation::linear, .vertices = corners};
  draw.state.fragment = "dual";
  draw.state.blends = {additive};
  draw.state.blends[0].dstColorBlendFactor = VK_BLEND_FACTOR_SRC1_COLOR;
  const Picture picture = read(render(Scene{{}, {draw}}));
  const auto expected = [&](const Place& at) { return grey(picture[at][0] == 0 ? 0 : 1); };
  EXPECT_TRUE(shows(picture, expected, 1e-4));
  EXPECT_GT(picture.sum(), 1000);
}

TEST_F(Primitives, HaveTheSameDepthsInEveryPipelineAndUnderEveryScissor) {
  Random random(10);
  Vertices triangles;
  while (triangles.size() < 60) {
    triangles.push_back({at(random.between(-50, 190), random.between(-50, 130),
                            random.between(-0.2, 1.2), random.between(0.3, 4))});
  }
  for (const VkFormat format :
       {VK_FORMAT_D16_UNORM, VK_FORMAT_X8_D24_UNORM_PACK32, VK_FORMAT_D32_SFLOAT}) {
    const Frame into = frame({.depth_stencil = format});
    render(into, [&](VkCommandBuffer commands) {
      draw(commands, {.fragment = "", .tests_depth = true, .blends = {{}}}, triangles, into);
      State again{.fragment = "flat", .tests_depth = true, .writes_depth = false};
      again.depth_comparison = VK_COMPARE_OP_EQUAL;
      for (const VkRect2D& part : {VkRect2D{{0, 0}, {51, height}}, {{51, 0}, {width, height}}}) {
        again.scissor = part;
        draw(commands, again, triangles, into);
      }
    });
    const Picture depths = read(into.depth_stencil);
    EXPECT_LT(depths.sum(), 0.5 * width * height);
    EXPECT_TRUE(
        shows(read(into), [&](const Place& at) { return grey(depths[at][0] < 1 ? 1 : 0); }));
  }
}

}  // namespace
}  // namespace wavekiln::test
