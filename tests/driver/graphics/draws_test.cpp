// Which vertices the drawing commands shade, what they fetch, and draws of extreme size or values.
#include <cmath>
#include <set>

#include "driver/graphics/fixture.h"
#include "driver/graphics/scene.h"

namespace wavekiln::test {
namespace {

/// What record.vert notes: the indices of the vertex and the instance, their bases, the index of
/// the draw, and an attribute of each rate.
using Seen = std::array<std::uint32_t, 7>;

class Draws : public Graphics {
 protected:
  /// The attributes count up from 1000 and from 2000, for a hundred elements.
  std::set<Seen> seen_in(const Recording& work, std::uint32_t divisor = 1) {
    State state{"record", "", {{4}, {4, divisor}}};
    state.attributes = {{0, 0, VK_FORMAT_R32_UINT}, {0, 1, VK_FORMAT_R32_UINT}};
    state.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
    state.discards = true;
    const Buffer results = buffer(Words(1 << 14));
    const Frame into = frame({.colors = {}});
    render(into, [&](VkCommandBuffer commands) {
      use(commands, state, into);
      push(commands, results);
      bind_vertices(commands, ramp<std::uint32_t>(100, 1000));
      bind_vertices(commands, ramp<std::uint32_t>(100, 2000), 1);
      work(commands);
    });
    std::set<Seen> seen;
    for (std::size_t i = 0; i < results.words[0]; ++i) {
      Seen one{};
      std::copy_n(&results.words[1 + i * one.size()], one.size(), one.begin());
      seen.insert(one);
    }
    return seen;
  }

  static void add(std::set<Seen>& all, const Words& vertices, std::uint32_t base,
                  std::uint32_t instances, std::uint32_t first_instance, std::uint32_t draw = 0,
                  std::uint32_t divisor = 1) {
    for (const std::uint32_t vertex : vertices) {
      for (std::uint32_t i = 0; i < instances; ++i) {
        all.insert({vertex, first_instance + i, base, first_instance, draw, 1000 + vertex,
                    2000 + first_instance + (divisor == 0 ? 0 : i / divisor)});
      }
    }
  }
};

TEST_F(Draws, TellShadersTheirParameters) {
  for (const unsigned bytes : {1, 2, 4}) {
    std::set<Seen> expected;
    add(expected, {5, 6, 7}, 5, 2, 9);
    add(expected, {55, 0, 54}, -200, 3, 1);
    EXPECT_EQ(seen_in([&](VkCommandBuffer commands) {
                vkCmdDraw(commands, 3, 2, 5, 9);
                vkCmdDraw(commands, 0, 2, 0, 0);
                vkCmdDraw(commands, 2, 0, 0, 0);
                // Without restarts, 255 is an index like any other.
                bind_indices(commands, {222, 255, 200, 254, 223}, bytes);
                vkCmdDrawIndexed(commands, 3, 3, 1, -200, 1);
              }),
              expected);
  }
}

TEST_F(Draws, TakeIndicesOfAll32Bits) {
  std::set<Seen> expected;
  add(expected, {0, 9, 15}, 16, 1, 0);
  EXPECT_EQ(seen_in([&](VkCommandBuffer commands) {
              bind_indices(commands, {0xFFFFFFF0, 0xFFFFFFF9, 0xFFFFFFFF});
              vkCmdDrawIndexed(commands, 3, 1, 0, 16, 0);
            }),
            expected);
}

TEST_F(Draws, DivideInstancesFromTheFirstOn) {
  for (const std::uint32_t divisor : {0U, 3U, 16U, 0xFFFFFFFFU}) {
    std::set<Seen> expected;
    add(expected, {0, 1}, 0, 40, 7, 0, divisor);
    EXPECT_EQ(seen_in([](VkCommandBuffer commands) { vkCmdDraw(commands, 2, 40, 0, 7); }, divisor),
              expected);
  }
}

TEST_F(Draws, TakeParametersAndCountsFromBuffers) {
  // After one word, three commands of six words each.
  const Buffer plain = buffer({0, 2, 1, 10, 4, 0, 0, 0, 5, 0, 0, 0, 0, 1, 2, 30, 6, 0, 0});
  const Buffer indexed = buffer({0, 2, 1, 1, 20, 3, 0, 1, 2, 0, ~0U, 0, 0, 1, 1, 2, 0, 8, 0});
  const Buffer counts = buffer({0, 1, 2, 3, 1000});
  for (std::uint32_t i = 0; i <= counts.words.size(); ++i) {
    const bool is_counted = i < counts.words.size();
    const std::uint32_t count = is_counted ? counts.words[i] : 3;
    std::set<Seen> expected;
    if (count > 0) add(expected, {10, 11}, 10, 1, 4);
    if (count > 0) add(expected, {28, 29}, 20, 1, 3);
    if (count > 1) add(expected, {6}, -1, 2, 0, 1);
    if (count > 2) add(expected, {30}, 30, 2, 6, 2);
    if (count > 2) add(expected, {9}, 0, 1, 8, 2);
    const auto work = [&](VkCommandBuffer commands) {
      bind_indices(commands, {7, 8, 9}, 2);
      if (is_counted) {
        vkCmdDrawIndirectCount(commands, plain.handle, 4, counts.handle, 4 * i, 3, 24);
        vkCmdDrawIndexedIndirectCount(commands, indexed.handle, 4, counts.handle, 4 * i, 3, 24);
      } else {
        vkCmdDrawIndirect(commands, plain.handle, 4, 3, 24);
        vkCmdDrawIndexedIndirect(commands, indexed.handle, 4, 3, 24);
      }
    };
    EXPECT_EQ(seen_in(work), expected) << count;
  }
}

TEST_F(Draws, ReadBuffersFromTheOffsetsTheyWereBoundAt) {
  const Buffer values = buffer({0, 0, 0, 1000, 1001, 1002});
  const Buffer indices = buffer({0, 0x00020000, 0x00000001});
  std::set<Seen> expected;
  add(expected, {2, 1}, 0, 1, 0);
  EXPECT_EQ(seen_in([&](VkCommandBuffer commands) {
              const VkDeviceSize offset = 12;
              vkCmdBindVertexBuffers(commands, 0, 1, &values.handle, &offset);
              vkCmdBindIndexBuffer(commands, indices.handle, 6, VK_INDEX_TYPE_UINT16);
              vkCmdDrawIndexed(commands, 2, 1, 0, 0, 0);
            }),
            expected);
}

class OwnRobustDraws : public Draws {
 protected:
  OwnRobustDraws() { robust = true; }
};

// Vulkan would also allow any value from inside the buffer.
TEST_F(OwnRobustDraws, FetchZeroOutsideTheBoundRange) {
  const Buffer values = buffer({11, 12, 13, 14});
  const std::set<Seen> seen = seen_in([&](VkCommandBuffer commands) {
    const VkDeviceSize offset = 4;
    const VkDeviceSize size = 11;
    vkCmdBindVertexBuffers2(commands, 0, 1, &values.handle, &offset, &size, nullptr);
    bind_indices(commands, {1, 2, 0x40000000, 0xFFFFFFFF});
    vkCmdDrawIndexed(commands, 4, 2, 0, 0, 99);
  });
  EXPECT_EQ(seen.size(), 8);
  for (const Seen& one : seen) {
    EXPECT_EQ(one[5], one[0] == 1 ? 13 : 0) << "vertex " << one[0];
    EXPECT_EQ(one[6], one[1] == 99 ? 2099 : 0) << "instance " << one[1];
  }
}

TEST_F(OwnRobustDraws, TakeZeroForIndicesBeyondTheBuffer) {
  const Buffer numbers = buffer({40, 1, 1, 3, 0, 2, 1, 0xFFFFFFFF, 5, 0});
  std::set<Seen> expected;
  add(expected, {11, 3}, 3, 1, 0);
  add(expected, {5}, 5, 1, 0, 1);
  EXPECT_EQ(seen_in([&](VkCommandBuffer commands) {
              bind_indices(commands, {7, 8});
              vkCmdDrawIndexedIndirect(commands, numbers.handle, 0, 2, 20);
            }),
            expected);
}

TEST_F(Draws, KeepTheirOrderThroughMillionsOfPrimitives) {
  // Each point checks that it is the next of its pixel: the stencil counts, and the last one shows.
  constexpr std::uint32_t rounds = 70;
  State state{"dots", "flat", {}, {}, VK_PRIMITIVE_TOPOLOGY_POINT_LIST};
  state.tests_stencil = state.tests_depth = true;
  state.front = state.back = {.passOp = VK_STENCIL_OP_INCREMENT_AND_WRAP,
                              .compareOp = VK_COMPARE_OP_ALWAYS,
                              .writeMask = 255};
  const Frame into = frame({.depth_stencil = VK_FORMAT_D32_SFLOAT_S8_UINT,
                            .samples = VK_SAMPLE_COUNT_4_BIT,
                            .resolves = true});
  Frame transient = into;
  transient.store = VK_ATTACHMENT_STORE_OP_DONT_CARE;
  render(transient, [&](VkCommandBuffer commands) {
    use(commands, state, into);
    vkCmdDraw(commands, width * height * rounds / 2, 1, 0, 0);
    vkCmdDraw(commands, width * height, rounds / 2, 0, rounds / 2);
  });
  EXPECT_TRUE(shows(read_stencil(into.resolved_depth_stencil), red(rounds)));
  EXPECT_TRUE(shows(read(into.resolved_colors[0]), grey(rounds - 1)));
}

TEST_F(Draws, KeepTheirOwnConstantsThroughTensOfThousands) {
  const Frame into = frame();
  render(into, [&](VkCommandBuffer commands) {
    use(commands, {"dots", "constant", {}, {}, VK_PRIMITIVE_TOPOLOGY_POINT_LIST}, into);
    for (std::uint32_t i = 0; i < 2 * width * height; ++i) {
      push(commands, {i});
      vkCmdDraw(commands, 1, 1, i, 0);
    }
  });
  EXPECT_TRUE(shows(read(into), [](const Place& place) {
    return Texel{1.0 * (height + place.y) * width + place.x};
  }));
}

TEST_F(Draws, SurvivePositionsThatAreNotNumbersAndKeepToTheScissor) {
  Random random(7);
  Vertices odd(900);
  for (Vertex& vertex : odd) {
    const auto value = [&] {
      if (!random.one_in(4)) return static_cast<float>(random.between(-1, 2));
      return random.pick({NAN, INFINITY, -INFINITY, 3e38F, -3e38F, 0.F, -0.F, 1e-40F, 1e-30F});
    };
    vertex = {{value(), value(), value(), value()}, {}, value(), {value(), value()}, value()};
  }
  constexpr VkRect2D scissor{{30, 9}, {70, 60}};
  constexpr VkRect2D later{{50, 20}, {20, 30}};
  const Frame into = frame({.depth_stencil = VK_FORMAT_D16_UNORM, .clear_color = {2, 2, 2, 2}});
  render(into, [&](VkCommandBuffer commands) {
    bind_vertices(commands, std::vector<Vec4>(1), 1);
    State state = scene_state();
    state.vertex = "clipping";
    state.fragment = "plain";
    state.scissor = scissor;
    state.tests_depth = state.biases_depth = true;
    state.bias = {1, 0, 1};
    for (int i = 0; i < 12; ++i) {
      state.topology =
          std::array{VK_PRIMITIVE_TOPOLOGY_POINT_LIST, VK_PRIMITIVE_TOPOLOGY_LINE_STRIP,
                     VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP}[std::min(i / 2, 2)];
      state.polygon_mode = static_cast<VkPolygonMode>(i / 2 % 3);
      state.clamps_depth = i % 2 == 1;
      draw(commands, state, odd, into);
    }
    draw(commands, {.fragment = "flat"}, rectangle(later), into);
  });
  EXPECT_TRUE(shows(read(into), [&](const Place& place) -> std::optional<Texel> {
    if (place.in(later)) return grey(1);
    return place.in(scissor) ? std::nullopt : std::optional(grey(2));
  }));
}

}  // namespace
}  // namespace wavekiln::test
