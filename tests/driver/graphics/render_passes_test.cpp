// Render pass objects: subpasses, input attachments, loads, stores, resolves and views.
#include "driver/graphics/fixture.h"

namespace wavekiln::test {
namespace {

constexpr VkFormat floats = VK_FORMAT_R32G32B32A32_SFLOAT;
constexpr VkFormat both = VK_FORMAT_D32_SFLOAT_S8_UINT;
constexpr VkSampleCountFlagBits four = VK_SAMPLE_COUNT_4_BIT;
constexpr VkRect2D area{{5, 3}, {125, 66}};
constexpr VkRect2D box{{50, 20}, {33, 47}};
constexpr std::uint32_t none = VK_ATTACHMENT_UNUSED;
constexpr auto clear = VK_ATTACHMENT_LOAD_OP_CLEAR;
constexpr auto load = VK_ATTACHMENT_LOAD_OP_LOAD;
constexpr auto store = VK_ATTACHMENT_STORE_OP_STORE;
constexpr auto drop = VK_ATTACHMENT_STORE_OP_DONT_CARE;
constexpr VkAccessFlags attachment_writes =
    VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT | VK_ACCESS_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT;

class RenderPasses : public Graphics {
 protected:
  struct Use {
    Target target;
    VkAttachmentLoadOp load_op = clear;
    VkAttachmentStoreOp store_op = store;
    VkAttachmentLoadOp stencil_load_op = clear;
  };
  struct Subpass {
    Words colors;
    std::uint32_t depth_stencil = none;
    Words inputs;
    Words resolves;
    std::uint32_t views = 0;
    std::uint32_t depth_resolve = none;  ///< With no resolve of stencil.
  };

  /// Holds 9 in every colour, and 0.75 and 7 as depth and stencil.
  Target filled(VkFormat format, VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT,
                std::uint32_t layers = 1) {
    const Target made = target(format, samples, layers);
    const VkImageSubresourceRange all = made.image.all();
    run([&](VkCommandBuffer commands) {
      const VkClearColorValue color{{9, 9, 9, 9}};
      const VkClearDepthStencilValue other{0.75, 7};
      format == floats
          ? vkCmdClearColorImage(commands, made.image.handle, general, &color, 1, &all)
          : vkCmdClearDepthStencilImage(commands, made.image.handle, general, &other, 1, &all);
    });
    return made;
  }

  /// Each subpass waits for the one before, and may wait for itself.
  void create(const std::vector<Use>& attachments, const std::vector<Subpass>& steps) {
    uses = attachments;
    subpasses = steps;
    std::vector<VkAttachmentDescription2> described;
    for (const auto& [target, load_op, store_op, stencil_load_op] : uses) {
      described.push_back({VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_2, nullptr, 0,
                           target.image.format, target.image.samples, load_op, store_op,
                           stencil_load_op, store_op, general, general});
    }
    std::vector<std::vector<VkAttachmentReference2>> lists;
    const auto refer = [&](const Words& indices) {
      auto& list = lists.emplace_back();
      for (const std::uint32_t i : indices) {
        list.push_back({VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_2, nullptr, i, general,
                        i == none ? 0 : uses[i].target.image.aspects});
      }
      return list.data();
    };
    std::vector<VkSubpassDescriptionDepthStencilResolve> resolves(steps.size());
    std::vector<VkSubpassDescription2> infos;
    std::vector<VkSubpassDependency2> waits;
    for (std::uint32_t i = 0; i < steps.size(); ++i) {
      const Subpass& step = steps[i];
      resolves[i] = {VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE, nullptr,
                     VK_RESOLVE_MODE_SAMPLE_ZERO_BIT, VK_RESOLVE_MODE_NONE,
                     refer({step.depth_resolve})};
      infos.push_back({VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_2,
                       step.depth_resolve != none ? &resolves[i] : nullptr, 0,
                       VK_PIPELINE_BIND_POINT_GRAPHICS, step.views,
                       static_cast<std::uint32_t>(step.inputs.size()), refer(step.inputs),
                       static_cast<std::uint32_t>(step.colors.size()), refer(step.colors),
                       refer(step.resolves), refer({step.depth_stencil})});
      for (std::uint32_t before = 0; before <= i; ++before) {
        const VkDependencyFlags local = step.views != 0 ? VK_DEPENDENCY_VIEW_LOCAL_BIT : 0;
        waits.push_back({VK_STRUCTURE_TYPE_SUBPASS_DEPENDENCY_2, nullptr, before, i, stages, stages,
                         attachment_writes, VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                         VK_DEPENDENCY_BY_REGION_BIT | local});
      }
    }
    pass = make(vkCreateRenderPass2, vkDestroyRenderPass,
                {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO_2, nullptr, 0,
                 static_cast<std::uint32_t>(described.size()), described.data(),
                 static_cast<std::uint32_t>(infos.size()), infos.data(),
                 static_cast<std::uint32_t>(waits.size()), waits.data()});
  }

  /// Goes through the subpasses in `area`. Attachment i is cleared to i + 1, or to 0.5 and 3.
  void run_pass(const std::vector<Recording>& steps, bool imageless = false,
                VkSubpassContents contents = VK_SUBPASS_CONTENTS_INLINE) {
    std::vector<VkImageView> views;
    std::vector<VkClearValue> values;
    std::vector<VkFramebufferAttachmentImageInfo> kinds;
    for (const Use& use : uses) {
      const Image& image = use.target.image;
      views.push_back(use.target.view);
      const auto number = static_cast<float>(views.size());
      values.push_back({{{number, number, number, number}}});
      if (image.format != floats) values.back().depthStencil = {0.5, 3};
      kinds.push_back(
          {VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENT_IMAGE_INFO, nullptr, 0,
           image.usage | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT, width,
           height, image.layers, 1, &image.format});
    }
    const auto count = static_cast<std::uint32_t>(views.size());
    const VkFramebufferAttachmentsCreateInfo early{
        VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO, nullptr, count, kinds.data()};
    const VkRenderPassAttachmentBeginInfo late{VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO,
                                               nullptr, count, views.data()};
    VkFramebuffer framebuffer =
        make(vkCreateFramebuffer, vkDestroyFramebuffer,
             {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, imageless ? &early : nullptr,
              imageless ? VkFlags{VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT} : 0, pass, count,
              imageless ? nullptr : views.data(), width, height, 1});
    const VkRenderPassBeginInfo info{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO,
                                     imageless ? &late : nullptr,
                                     pass,
                                     framebuffer,
                                     area,
                                     count,
                                     values.data()};
    run([&](VkCommandBuffer commands) {
      vkCmdBeginRenderPass(commands, &info, contents);
      for (current = 0; current < steps.size(); ++current) {
        if (current > 0) vkCmdNextSubpass(commands, contents);
        if (steps[current]) steps[current](commands);
      }
      vkCmdEndRenderPass(commands);
    });
  }

  /// In the current subpass.
  void fill(VkCommandBuffer commands, State state, const VkRect2D& pixels, float value = 1,
            double z = 0.25) {
    const Subpass& step = subpasses.at(current);
    const Frame into{.format = {.colors = std::vector(step.colors.size(), floats),
                                .samples = uses[step.colors[0]].target.image.samples},
                     .pass = pass,
                     .subpass = current};
    state.scissor = area;
    if (state.fragment == "plain") state.fragment = "flat";
    draw(commands, state, rectangle(pixels, {value, value, value, value}, z), into);
  }

  testing::AssertionResult holds(const Target& target, const Texel& in_box, const Texel& in_area,
                                 const Texel& elsewhere = grey(9), VkImageAspectFlags aspect = 0) {
    return shows(read(target, aspect), [&](const Place& at) {
      return at.in(box) ? in_box : at.in(area) ? in_area : elsewhere;
    });
  }

  static constexpr VkPipelineStageFlags stages =
      VK_PIPELINE_STAGE_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_FRAGMENT_SHADER_BIT |
      VK_PIPELINE_STAGE_LATE_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
  static constexpr VkImageAspectFlags stencil = VK_IMAGE_ASPECT_STENCIL_BIT;

  std::vector<Use> uses;
  std::vector<Subpass> subpasses;
  VkRenderPass pass = VK_NULL_HANDLE;
  std::uint32_t current = 0;
};

TEST_F(RenderPasses, LoadOrClearEachAspectAndOnlyInTheirArea) {
  for (const bool clears : {false, true}) {
    const Target color = filled(floats);
    const Target other = filled(both);
    create({{color, clears ? clear : load},
            {other, clears ? clear : load, store, clears ? load : clear}},
           {{{0}, 1}});
    run_pass({[&](auto commands) {
               fill(commands, {.tests_depth = true, .blends = {additive}}, box, 20);
             }},
             /*imageless=*/clears);
    EXPECT_TRUE(holds(color, grey(clears ? 21 : 29), grey(clears ? 1 : 9)));
    EXPECT_TRUE(holds(other, red(0.25), red(clears ? 0.5 : 0.75), red(0.75)));
    EXPECT_TRUE(holds(other, red(clears ? 7 : 3), red(clears ? 7 : 3), red(7), stencil));
  }
}

TEST_F(RenderPasses, LeaveAnAttachmentAsItIsWithNoLoadAndNoStore) {
  const Target color = filled(floats);
  const Target other = filled(both);
  create({{color}, {other, load, VK_ATTACHMENT_STORE_OP_NONE, VK_ATTACHMENT_LOAD_OP_NONE}},
         {{{0}, 1}});
  run_pass({[&](auto commands) {
    fill(commands, {.tests_depth = true, .writes_depth = false}, everywhere, 5, 0.8);
    fill(commands, {.tests_depth = true, .writes_depth = false}, box, 6, 0.7);
  }});
  EXPECT_TRUE(holds(color, grey(6), grey(1)));
  EXPECT_TRUE(shows(read(other), red(0.75)));
  EXPECT_TRUE(shows(read_stencil(other), red(7)));
}

TEST_F(RenderPasses, ClearAtTheFirstUseAndKeepWhatLaterSubpassesRead) {
  const Target first = filled(floats);
  const Target depth = filled(VK_FORMAT_D32_SFLOAT);
  const Target last = filled(floats);
  create({{first, clear, drop}, {depth, clear, drop}, {last}},
         {{{0}, 1}, {{0}}, {{2}, none, {0, 1}}});
  run_pass({[&](auto commands) { fill(commands, {.tests_depth = true}, box, 10); },
            [&](auto commands) { fill(commands, {.blends = {additive}}, everywhere, 100); },
            [&](auto commands) {
              push(commands, first_input_slot, first.view);
              push(commands, second_input_slot, depth.view);
              fill(commands, {.fragment = "inputs", .blends = {additive}}, everywhere);
            }});
  EXPECT_TRUE(holds(last, grey(3 + 110 + 0.25), grey(3 + 101 + 0.5)));
}

TEST_F(RenderPasses, ASubpassReadsWhatItWroteBeforeABarrier) {
  const Target color = filled(floats);
  create({{color, load}}, {{{0}, none, {0, 0}}});
  run_pass({[&](auto commands) {
    push(commands, first_input_slot, color.view);
    push(commands, second_input_slot, color.view);
    for (const VkRect2D& pixels : {everywhere, box, everywhere}) {
      fill(commands, {.fragment = "inputs"}, pixels);
      const VkMemoryBarrier written{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, attachment_writes,
                                    VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT};
      vkCmdPipelineBarrier(commands, stages, stages, VK_DEPENDENCY_BY_REGION_BIT, 1, &written, 0,
                           nullptr, 0, nullptr);
    }
  }});
  EXPECT_TRUE(holds(color, grey(72), grey(36)));
}

TEST_F(RenderPasses, ResolveAtTheEndOfASubpassAndReadSingleSamples) {
  const Target samples = filled(floats, four);
  const Target resolved = filled(floats);
  const Target last = filled(floats);
  create({{samples, clear, drop}, {resolved, load}, {last}},
         {{{0}, none, {}, {1}}, {{2}, none, {1, 0}}});
  run_pass({[&](auto commands) { fill(commands, {.sample_mask = 0b0100}, box, 9); },
            [&](auto commands) {
              push(commands, first_input_slot, resolved.view);
              push(commands, second_input_slot, samples.view);
              fill(commands, {.fragment = "input_samples"}, everywhere);
            }});
  EXPECT_TRUE(holds(resolved, grey(3), grey(1)));
  EXPECT_TRUE(holds(last, {3, 1, 9, 1}, grey(1)));
}

TEST_F(RenderPasses, AnAspectThatIsNotResolvedIsStillLoadedOrCleared) {
  for (const bool clears : {false, true}) {
    const Target resolved = filled(both);
    create({{filled(floats, four)},
            {filled(both, four), clear, drop, load},
            {resolved, load, store, clears ? clear : load}},
           {{.colors = {0}, .depth_stencil = 1, .depth_resolve = 2}});
    run_pass(
        {[&](auto commands) { fill(commands, {.sample_mask = 1, .tests_depth = true}, box); }});
    EXPECT_TRUE(holds(resolved, red(0.25), red(0.5), red(0.75)));
    EXPECT_TRUE(holds(resolved, red(clears ? 3 : 7), red(clears ? 3 : 7), red(7), stencil));
  }
}

TEST_F(RenderPasses, EachViewIsClearedAtItsFirstUseAndReadsItsOwnLayer) {
  const Target first = filled(floats, VK_SAMPLE_COUNT_1_BIT, 4);
  const Target last = filled(floats, VK_SAMPLE_COUNT_1_BIT, 4);
  create({{first}, {last}}, {{.colors = {0}, .views = 0b0001},
                             {.colors = {0}, .views = 0b1001},
                             {.colors = {1}, .inputs = {0, 0}, .views = 0b1001}});
  const auto add = [&](auto commands) { fill(commands, {.blends = {additive}}, everywhere, 10); };
  run_pass({add, add, [&](auto commands) {
              push(commands, first_input_slot, first.view);
              push(commands, second_input_slot, first.view);
              fill(commands, {.fragment = "inputs"}, everywhere);
            }});
  EXPECT_TRUE(shows(read(last), [](const Place& at) {
    return grey(at.in(area) ? std::array{42, 9, 9, 22}[at.layer] : 9);
  }));
}

TEST_F(RenderPasses, TakeTheirDrawsAndClearsFromSecondaryBuffers) {
  const Target color = filled(floats);
  create({{color}}, {{{0}}, {{0}}});
  const auto through_secondary = [&](const Recording& work) {
    return [&, work](VkCommandBuffer commands) {
      VkCommandBuffer secondary = record_inside({.renderPass = pass, .subpass = current}, work);
      vkCmdExecuteCommands(commands, 2, std::array{secondary, secondary}.data());
    };
  };
  run_pass({through_secondary([&](auto commands) {
              const VkClearAttachment what{VK_IMAGE_ASPECT_COLOR_BIT, 0, {{{4, 4, 4, 4}}}};
              const VkClearRect where{box, 0, 1};
              vkCmdClearAttachments(commands, 1, &what, 1, &where);
            }),
            through_secondary(
                [&](auto commands) { fill(commands, {.blends = {additive}}, everywhere, 10); })},
           false, VK_SUBPASS_CONTENTS_SECONDARY_COMMAND_BUFFERS);
  EXPECT_TRUE(holds(color, grey(24), grey(21)));
}

TEST_F(RenderPasses, AreAlsoMadeTheOldWay) {
  const Target samples = filled(floats, four, 2);
  const Target resolved = filled(floats, VK_SAMPLE_COUNT_1_BIT, 2);
  const Target depth = filled(VK_FORMAT_D16_UNORM, four, 2);
  uses = {{resolved}, {depth}, {samples}};
  subpasses = {{{2}}};
  std::vector<VkAttachmentDescription> described;
  for (const Use& use : uses) {
    described.push_back({0, use.target.image.format, use.target.image.samples, clear, store,
                         VK_ATTACHMENT_LOAD_OP_DONT_CARE, drop, general, general});
  }
  const VkAttachmentReference all[]{{0, general}, {1, general}, {2, general}};
  const VkSubpassDescription subpass{
      0, VK_PIPELINE_BIND_POINT_GRAPHICS, 0, nullptr, 1, &all[2], &all[0], &all[1]};
  const std::uint32_t mask = 0b10;
  const VkRenderPassMultiviewCreateInfo views{VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO,
                                              nullptr, 1, &mask};
  pass = make(
      vkCreateRenderPass, vkDestroyRenderPass,
      {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, &views, 0, 3, described.data(), 1, &subpass});
  run_pass({[&](auto commands) {
    fill(commands, {.sample_mask = 3, .tests_depth = true}, box, 5);
    fill(commands, {.tests_depth = true}, everywhere, 100, 0.6);
  }});
  EXPECT_TRUE(shows(read(resolved), [](const Place& at) {
    return grey(at.layer == 0 || !at.in(area) ? 9 : at.in(box) ? 4 : 3);
  }));
}

}  // namespace
}  // namespace wavekiln::test
