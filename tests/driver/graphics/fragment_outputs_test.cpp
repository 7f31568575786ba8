// What a fragment shader decides: its samples' fate, their depth and stencil, and writes to memory.
#include <cmath>

#include "driver/graphics/fixture.h"

namespace wavekiln::test {
namespace {

constexpr VkRect2D box{{11, 5}, {107, 63}};  // It splits quads on every side.
constexpr VkRect2D left{{0, 0}, {70, height}};
constexpr VkStencilOpState marking{.passOp = VK_STENCIL_OP_REPLACE,
                                   .depthFailOp = VK_STENCIL_OP_INVERT,
                                   .compareOp = VK_COMPARE_OP_ALWAYS,
                                   .writeMask = 255,
                                   .reference = 9};

/// The pattern of fragment.glsl.
bool is_dropped(const Place& at) { return (at.x + 2 * at.y) % 3 == 0; }

class FragmentOutputs : public Graphics {
 protected:
  /// Draws `box` at depth 0.5, with `left` at 0.25 and the rest at 1.
  void draw_box(const std::string& shader) {
    into = frame({.depth_stencil = VK_FORMAT_D32_SFLOAT_S8_UINT});
    counts = buffer(Words(width * height));
    State state{.fragment = shader, .tests_depth = true, .tests_stencil = true};
    state.front = state.back = marking;
    render(into, [&](VkCommandBuffer commands) {
      draw(commands, {.fragment = "", .tests_depth = true, .blends = {{}}},
           rectangle(left, {}, 0.25), into);
      push(commands, counts);
      draw(commands, state, rectangle(box), into);
    });
  }

  [[nodiscard]] Picture counted() const {
    Picture picture;
    for (const std::uint32_t count : counts.words) picture.texels.push_back(grey(count));
    return picture;
  }

  /// Where the pixels of `box` that `is_tested` have gone through the tests.
  void expect_tested(const std::function<bool(const Place&)>& is_tested) {
    EXPECT_TRUE(shows(read(into.depth_stencil), [&](const Place& at) {
      return red(at.in(left) ? 0.25 : at.in(box) && is_tested(at) ? 0.5 : 1);
    }));
    EXPECT_TRUE(shows(read_stencil(into.depth_stencil), [&](const Place& at) {
      return red(!at.in(box) || !is_tested(at) ? 0 : at.in(left) ? 255 : 9);
    }));
  }

  static bool is_shown(const Place& at) { return at.in(box) && !at.in(left) && !is_dropped(at); }

  Frame into;
  Buffer counts;
};

TEST_F(FragmentOutputs, DiscardingLeavesEveryAttachmentAlone) {
  draw_box("discard");
  expect_tested(std::not_fn(is_dropped));
  EXPECT_TRUE(shows(read(into), [](const Place& at) { return grey(is_shown(at) ? 1 : 0); }));
}

TEST_F(FragmentOutputs, StoresHappenUpToATerminationEvenWhereTheDepthTestFails) {
  draw_box("terminate");
  expect_tested(std::not_fn(is_dropped));
  EXPECT_TRUE(shows(counted(), [](const Place& at) {
    return grey(!at.in(box) ? 0 : is_dropped(at) ? 1 : 11);
  }));
}

TEST_F(FragmentOutputs, DemotedInvocationsStillHelpButWriteNothing) {
  draw_box("demote");
  expect_tested(std::not_fn(is_dropped));
  EXPECT_TRUE(shows(counted(), [](const Place& at) {
    return grey(!at.in(box) ? 0 : is_dropped(at) ? 1 : 11);
  }));
  // The last is whether the neighbour in the row is a helper.
  EXPECT_TRUE(shows(read(into), [](const Place& at) -> std::optional<Texel> {
    const Place beside{at.x ^ 1, at.y};
    if (!is_shown(at)) return Texel{};
    // Beside the diagonal, the neighbour belongs to the other triangle.
    if (std::abs((at.x - 11) / 107.0 + (at.y - 5) / 63.0 - 1) < 0.05) return std::nullopt;
    return Texel{3, 5, 0, is_dropped(beside) || !beside.in(box) ? 1.0 : 0};
  }));
}

TEST_F(FragmentOutputs, EarlyTestsRunBeforeTheShaderAndStayDone) {
  draw_box("early");
  expect_tested([](const Place&) { return true; });
  EXPECT_TRUE(shows(counted(), [](const Place& at) { return grey(at.in(box) && !at.in(left)); }));
  EXPECT_TRUE(shows(read(into), [](const Place& at) { return grey(is_shown(at) ? 1 : 0); }));
}

TEST_F(FragmentOutputs, ADepthAndAStencilReferenceTakeThePlaceOfTheFixedOnes) {
  draw_box("exports");
  const auto depth = [](const Place& at) { return (at.y + 0.5) / 128; };
  const auto passes = [&](const Place& at) {
    return at.in(box) && (!at.in(left) || depth(at) < 0.25);
  };
  EXPECT_TRUE(shows(read(into.depth_stencil), [&](const Place& at) {
    return red(passes(at) ? depth(at) : at.in(left) ? 0.25 : 1);
  }));
  EXPECT_TRUE(shows(read_stencil(into.depth_stencil), [&](const Place& at) {
    return red(passes(at) ? 3 * at.x % 256 : at.in(box) ? 255 : 0);
  }));
}

TEST_F(FragmentOutputs, ADepthIsClampedToTheViewportsRangeAndNotBiased) {
  into = frame({.depth_stencil = VK_FORMAT_D16_UNORM});
  render(into,
         {.fragment = "exports",
          .viewport = {0, 0, width, height, 0.4F, 0.2F},
          .clamps_depth = true,
          .biases_depth = true,
          .bias = {1000},
          .tests_depth = true},
         rectangle(everywhere));
  const auto expected = [](const Place& at) {
    return red(std::clamp((at.y + 0.5) / 128, 0.2, 0.4));
  };
  EXPECT_TRUE(shows(read(into.depth_stencil), expected, 0.6 / 65535));
}

TEST_F(FragmentOutputs, ASampleMaskKeepsColourAndDepthFromTheOtherSamples) {
  for (const VkSampleCountFlagBits samples : {VK_SAMPLE_COUNT_1_BIT, VK_SAMPLE_COUNT_4_BIT}) {
    into = frame({.depth_stencil = VK_FORMAT_D32_SFLOAT, .samples = samples});
    render(into, {.fragment = "mask", .sample_mask = 0b1011, .tests_depth = true}, rectangle(box));
    const auto is_kept = [](const Place& at) {
      return at.in(box) && ((at.x + at.y) & 0b1011 & 1 << at.sample) != 0;
    };
    EXPECT_TRUE(shows(read(into), [&](const Place& at) { return grey(is_kept(at)); }));
    EXPECT_TRUE(shows(read(into.depth_stencil),
                      [&](const Place& at) { return red(is_kept(at) ? 0.5 : 1); }));
  }
}

TEST_F(FragmentOutputs, AlphaGivesAShareOfTheSamplesBeforeItIsMadeOne) {
  for (const float alpha : {-1.F, 0.F, 0.25F, 0.5F, 0.75F, 1.F, 2.F}) {
    into = frame({.depth_stencil = VK_FORMAT_D32_SFLOAT, .samples = VK_SAMPLE_COUNT_4_BIT});
    render(
        into,
        {.fragment = "flat", .alpha_to_coverage = true, .alpha_to_one = true, .tests_depth = true},
        rectangle(everywhere, {1, 1, 1, alpha}));
    const Picture depths = read(into.depth_stencil);
    const Picture colors = read(into);
    EXPECT_TRUE(shows(colors, [&](const Place& at) { return grey(depths[at][0] < 1); })) << alpha;
    const double share = std::clamp(alpha, 0.F, 1.F);
    EXPECT_NEAR(colors.sum() / colors.texels.size(), share, share == 0 || share == 1 ? 0 : 0.13);
  }
}

TEST_F(FragmentOutputs, WithoutAttachmentsTheShaderRunsForEachPixelOrSampleInTheArea) {
  for (const bool per_sample : {false, true}) {
    into = frame(
        {.colors = {}, .samples = per_sample ? VK_SAMPLE_COUNT_4_BIT : VK_SAMPLE_COUNT_1_BIT});
    into.area = box;
    counts = buffer(Words(width * height));
    render(into, [&](VkCommandBuffer commands) {
      push(commands, counts);
      draw(commands, {.fragment = "count", .scissor = box, .shades_samples = per_sample},
           rectangle(everywhere), into);
    });
    EXPECT_TRUE(shows(counted(), grey(per_sample ? 4 : 1), box));
  }
}

TEST_F(FragmentOutputs, AnAtomicGivesEachFragmentATicketOfItsOwn) {
  into = frame();
  counts = buffer({0});
  render(into, [&](VkCommandBuffer commands) {
    push(commands, counts);
    draw(commands, {.fragment = "tickets"}, rectangle(everywhere), into);
  });
  std::vector<double> tickets;
  for (const Texel& texel : read(into).texels) tickets.push_back(texel[0]);
  std::ranges::sort(tickets);
  EXPECT_EQ(counts.words[0], width * height);
  EXPECT_TRUE(tickets == ramp<double>(width * height));
}

TEST_F(FragmentOutputs, GoToTheirLocationsAndComponentsPastAnUnusedAttachment) {
  into = frame(
      {.colors = {VK_FORMAT_R16G16B16A16_SINT, VK_FORMAT_R8_UNORM, VK_FORMAT_R32G32B32A32_SFLOAT}});
  into.format.colors[1] = VK_FORMAT_UNDEFINED;
  into.colors[1].view = VK_NULL_HANDLE;
  render(into, {.fragment = "components"}, rectangle(everywhere));
  EXPECT_TRUE(shows(read(into.colors[2]), {1, 2, 3, 4}));
  const auto integers = download<std::array<std::int16_t, 4>>(into.colors[0].image, width * height);
  EXPECT_EQ(std::ranges::count(integers, std::array<std::int16_t, 4>{-32768, -1, 5, 32767}),
            width * height);
}

}  // namespace
}  // namespace wavekiln::test
