// Seeded random scenes against the scalar reference, and against themselves on other threads.
#include <set>

#include "driver/graphics/fixture.h"
#include "driver/graphics/reference.h"
#include "scratch.h"
#include "support/thread_pool.h"

namespace wavekiln::test {
namespace {

class Scenes : public Graphics {
 protected:
  void expect_match(const Scene& scene) {
    const Reference reference(scene);
    EXPECT_TRUE(reference.allows(read_all(render(scene))));
    EXPECT_GT(reference.share_drawn(), 0.1);
    EXPECT_LT(reference.share_vague(), 0.1);
  }
};

class RandomScene : public Scenes, public testing::WithParamInterface<unsigned> {};

TEST_P(RandomScene, MatchesTheReference) { expect_match(random_scene(GetParam())); }

INSTANTIATE_TEST_SUITE_P(Seeds, RandomScene, testing::Range(0U, 22U));

TEST_F(Scenes, AreTheSameForAnyNumberOfThreads) {
  const unsigned most = usable_threads();
  if (most == 1) GTEST_SKIP() << "there is only one thread";
  for (const unsigned seed : {0, 5, 10, 15}) {  // These have long draws.
    const Scene scene = random_scene(seed);
    const auto pictures_with = [&](unsigned threads) {
      const ScopedVariable variable("WAVEKILN_THREADS", std::to_string(threads));
      return read_all(render(scene));
    };
    const std::vector<Picture> alone = pictures_with(1);
    for (const unsigned threads : std::set{2U, std::min(3U, most), most}) {
      EXPECT_TRUE(std::ranges::equal(pictures_with(threads), alone, &Picture::is_same_as))
          << "scene " << seed << " on " << threads << " threads";
    }
  }
}

/// As `n` counts up, each of the four places goes through so many factors, with changing partners.
VkPipelineColorBlendAttachmentState nth_blend(unsigned n, unsigned factors) {
  const auto factor = [&](unsigned ahead) {
    return static_cast<VkBlendFactor>((n + ahead * (1 + n / factors)) % factors);
  };
  const auto op = [&](unsigned ahead) { return static_cast<VkBlendOp>((n / factors + ahead) % 3); };
  return {VK_TRUE, factor(0), factor(4), op(0), factor(7), factor(13), op(1), all_channels};
}

TEST_F(Scenes, BlendWithEveryFactorAndOperationIntoEightTargets) {
  Random random(1);
  for (unsigned first = 0; first < 48; first += 8) {
    Scene scene{{.colors = {}, .clear_color = {0.2F, 0.4F, 0.6F, 0.8F}}};
    State state = scene_state();
    state.fragment = "eight_targets";
    state.blend_constants = random.color();
    for (unsigned n = first; n < first + 8; ++n) {
      scene.attachments.colors.push_back(n % 2 == 0 ? VK_FORMAT_R32G32B32A32_SFLOAT
                                                    : VK_FORMAT_R8G8B8A8_UNORM);
      VkPipelineColorBlendAttachmentState& blend = state.blends.emplace_back(nth_blend(n, 15));
      if (n < 45) continue;
      blend.colorBlendOp = n < 47 ? VK_BLEND_OP_MIN : VK_BLEND_OP_MAX;
      blend.alphaBlendOp = n < 47 ? VK_BLEND_OP_MAX : VK_BLEND_OP_MIN;
    }
    scene.draws = {random_triangles(random, state)};
    expect_match(scene);
  }
}

TEST_F(Scenes, BlendWithASecondSource) {
  Random random(2);
  for (unsigned n = 0; n < 4; ++n) {
    const auto factor = [&](unsigned i) {
      return static_cast<VkBlendFactor>(VK_BLEND_FACTOR_SRC1_COLOR + (n + i) % 4);
    };
    State state = scene_state();
    state.fragment = "dual";
    state.blends = {{VK_TRUE, factor(0), factor(1), VK_BLEND_OP_ADD, factor(2), factor(3),
                     VK_BLEND_OP_ADD, all_channels}};
    expect_match({{.colors = {n < 2 ? VK_FORMAT_R16G16B16A16_SFLOAT : VK_FORMAT_B8G8R8A8_UNORM},
                   .clear_color = {0.2F, 0.4F, 0.6F, 0.8F}},
                  {random_triangles(random, state)}});
  }
}

TEST_F(Scenes, HaveEveryLogicalOperationWhichLeavesFloatsAloneAndStopsBlending) {
  Random random(3);
  Scene scene{{.colors = {VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R32_SFLOAT, VK_FORMAT_R16_UINT}}};
  State state = scene_state();
  state.dynamic = {VK_DYNAMIC_STATE_LOGIC_OP_EXT, VK_DYNAMIC_STATE_SCISSOR};
  state.blends = {additive, additive};
  state.blends[0].colorWriteMask = 0b1101;
  state.logic_op = VK_LOGIC_OP_COPY;
  scene.draws = {random_triangles(random, state)};
  for (int op = 0; op < 16; ++op) {
    state.logic_op = static_cast<VkLogicOp>(op);
    state.scissor = {{4 + 8 * op, 0}, {8, height}};
    scene.draws.emplace_back(random_triangles(random, state)).keeps_pipeline = true;
  }
  expect_match(scene);
}

TEST_F(Scenes, HaveEveryComparisonAndStencilOperationOnBothFaces) {
  Random random(4);
  Scene scene{{.colors = {VK_FORMAT_R8_UNORM, VK_FORMAT_R8_UNORM, VK_FORMAT_R16_UINT},
               .depth_stencil = VK_FORMAT_D32_SFLOAT_S8_UINT}};
  State state = scene_state();
  state.tests_depth = state.tests_stencil = true;
  state.clamps_depth = true;
  // Depths are equal where they are clamped, and stencil values reach both their ends.
  const auto add = [&] {
    Draw& draw = scene.draws.emplace_back(random_triangles(random, state));
    draw.state.viewport.minDepth = 0.25;
    draw.state.viewport.maxDepth = 0.75;
    for (Vertex& vertex : draw.vertices)
      vertex.position[2] = (vertex.position[2] - vertex.position[3] / 2) * 8;
  };
  state.front = state.back = {
      .passOp = VK_STENCIL_OP_REPLACE, .compareOp = VK_COMPARE_OP_ALWAYS, .writeMask = 255};
  state.back.reference = 255;
  add();
  for (unsigned n = 0; n < 8; ++n) {
    const auto op = [&](unsigned ahead) { return static_cast<VkStencilOp>((n + ahead) % 8); };
    const auto test = [&](unsigned ahead) { return static_cast<VkCompareOp>((n + ahead) % 8); };
    state.scissor = {{4 + 16 * static_cast<int>(n), 0}, {16, height}};
    state.depth_comparison = test(0);
    state.front = {op(0), op(3), op(5), test(3), 255, 255, 1};
    state.back = {op(1), op(6), op(4), test(5), 255, 255, 255};
    add();
  }
  expect_match(scene);
}

}  // namespace
}  // namespace wavekiln::test
