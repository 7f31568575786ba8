// Meshes that cover the view, drawn additively: every sample has to be hit exactly once.
#include <cmath>
#include <numbers>

#include "driver/graphics/fixture.h"
#include "driver/graphics/scene.h"

namespace wavekiln::test {
namespace {

class Watertight : public Graphics, public testing::WithParamInterface<VkSampleCountFlagBits> {
 protected:
  using Corner = std::function<Vertex(int column, int row)>;

  /// Cells of two triangles, cut along either diagonal, in either winding.
  Vertices grid(int columns, int rows, const Corner& corner) {
    Vertices corners;
    for (int i = 0; i < (columns + 1) * (rows + 1); ++i)
      corners.push_back(corner(i % (columns + 1), i / (columns + 1)));
    Vertices triangles;
    for (int cell = 0; cell < columns * rows; ++cell) {
      const auto order = random.pick<std::array<int, 6>>(
          {{0, 1, 2, 2, 1, 3}, {0, 3, 1, 0, 3, 2}, {3, 2, 1, 1, 2, 0}, {2, 0, 3, 1, 3, 0}});
      for (const int i : order)
        triangles.push_back(corners[cell + cell / columns + i % 2 + i / 2 * (columns + 1)]);
    }
    return triangles;
  }

  /// Each mesh in a frame of its own, with one pipeline.
  void expect_each_hit_once(State state, const std::vector<Vertices>& meshes) {
    state.blends = {additive};
    const Frame into = frame({.colors = {VK_FORMAT_R8_UNORM}, .samples = GetParam()});
    VkPipeline code = pipeline(state, into);
    for (std::size_t i = 0; i < meshes.size(); ++i) {
      Vertices mesh = meshes[i];
      for (Vertex& vertex : mesh) vertex.color = {0.2F};
      render(into, [&](VkCommandBuffer commands) {
        vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, code);
        bind_vertices(commands, std::vector<Vec4>(1), 1);
        draw(commands, mesh);
      });
      EXPECT_TRUE(shows(read(into), [](const Place&) { return red(0.2); }, 0.01)) << "mesh " << i;
    }
  }

  Random random{5};
};

TEST_P(Watertight, AreGridsWhoseCornersAndEdgesMeetSamples) {
  std::vector<Vertices> meshes;
  for (const auto& [side, step] :
       {std::pair{2, 0.125}, {4, 0.5}, {9, 0.125}, {7, 0x1p-20}, {50, 0.5}}) {
    meshes.push_back(grid(width / side + 3, height / side + 3, [&](int column, int row) {
      const auto near = [&](int line) {
        return (line - 1) * side + random.between(0, side * 0.45, step);
      };
      const double x = near(column);
      const double y = near(row);
      return Vertex{at(x, y, 0.5, random.between(0.2, 5))};
    }));
  }
  expect_each_hit_once({.fragment = "flat"}, meshes);
}

TEST_P(Watertight, AreFansOfSliversThatReachAnyDistance) {
  std::vector<Vertices> meshes;
  for (const double radius : {200.0, 9e3, 4e4, 1e6, 1e9, 1e15, 1e30}) {
    const double x = random.between(0, width, 0.125);
    const double y = random.between(0, height, 0.125);
    Vertices& fan = meshes.emplace_back(Vertices{{at(x, y)}});
    for (int i = 0; i < 300; ++i) {
      const double angle = 2 * std::numbers::pi * i / 300;
      fan.push_back({at(x + radius * std::cos(angle), y + radius * std::sin(angle), 0.5,
                        random.between(0.5, 2))});
    }
    fan.push_back(fan[1]);
  }
  expect_each_hit_once({.fragment = "flat", .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN},
                       meshes);
}

TEST_P(Watertight, AreHugeTrianglesWhoseSharedEdgeCrossesTheView) {
  std::vector<Vertices> meshes;
  for (const double radius : {3e4, 1e5, 1e7, 1e10, 1e20, 1e36}) {
    const double angle = random.between(0, 7);
    const double c = radius * std::cos(angle);
    const double s = radius * std::sin(angle);
    const Vertex a{at(70 + c, 40 + s)};
    const Vertex b{at(70 - c, 40 - s)};
    meshes.push_back({a, b, {at(-s, c)}, b, a, {at(s, -c)}});
  }
  expect_each_hit_once({.fragment = "flat"}, meshes);
}

/// The faces of a box around the eye. Most pass through the plane of the eye, or lie behind it.
TEST_P(Watertight, IsARoomSeenFromInside) {
  const auto room = [&](int cells) {
    const double yaw = random.between(0, 7);
    const double pitch = random.between(0, 7);
    Vertices walls;
    for (int face = 0; face < 6; ++face) {
      walls = walls + grid(cells, cells, [&](int column, int row) {
                std::array<double, 3> p{face < 3 ? -1.0 : 1.0, 2.0 * column / cells - 1,
                                        2.0 * row / cells - 1};
                std::rotate(p.begin(), p.begin() + face % 3, p.end());
                const double x = p[0] * std::cos(yaw) + p[2] * std::sin(yaw);
                const double z = p[2] * std::cos(yaw) - p[0] * std::sin(yaw);
                const auto y = static_cast<float>(p[1] * std::cos(pitch) + z * std::sin(pitch));
                const auto w = static_cast<float>(z * std::cos(pitch) - p[1] * std::sin(pitch));
                return Vertex{{static_cast<float>(x / 4), y / 3, w - 0.001F, w}};
              });
    }
    return walls;
  };
  for (const bool clamps : {false, true}) {
    expect_each_hit_once({.fragment = "flat", .clamps_depth = clamps},
                         {room(1), room(1), room(2), room(4), room(16)});
  }
}

/// What a plane cuts from one copy, it leaves of the other.
TEST_P(Watertight, AreTheTwoSidesOfAClipPlane) {
  std::vector<Vertices> meshes;
  for (const int side : {5, 20, 90}) {
    const Vertices kept = grid(width / side + 1, height / side + 1, [&](int column, int row) {
      Vertex vertex{at(column * side, row * side, 0.5, random.between(0.5, 2))};
      vertex.clip_distances[0] = random.between(-1, 1);
      return vertex;
    });
    Vertices rest = kept;
    for (Vertex& vertex : rest) vertex.clip_distances[0] *= -1;
    meshes.push_back(kept + rest);
  }
  State state = scene_state();
  state.vertex = "clipping";
  state.fragment = "flat";
  expect_each_hit_once(state, meshes);
}

INSTANTIATE_TEST_SUITE_P(Samples, Watertight,
                         testing::Values(VK_SAMPLE_COUNT_1_BIT, VK_SAMPLE_COUNT_4_BIT),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace wavekiln::test
