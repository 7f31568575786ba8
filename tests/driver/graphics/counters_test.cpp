// Occlusion queries, pipeline statistics, and the counts that come with saved frames.
#include "driver/graphics/fixture.h"
#include "scratch.h"

namespace wavekiln::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::Ge;
using testing::Le;

constexpr VkRect2D box{{50, 20}, {33, 47}};
constexpr std::uint64_t box_pixels = 33 * 47;

class Queries : public Graphics {
 protected:
  void make_pool(VkQueryType type, VkQueryPipelineStatisticFlags statistics = 0) {
    pool = make(vkCreateQueryPool, vkDestroyQueryPool,
                {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, 8, statistics});
    vkResetQueryPool(device, pool, 0, 8);
    flags = type == VK_QUERY_TYPE_OCCLUSION ? VK_QUERY_CONTROL_PRECISE_BIT : 0;
  }

  void counted(VkCommandBuffer commands, std::uint32_t query, const std::function<void()>& work) {
    vkCmdBeginQuery(commands, pool, query, flags);
    work();
    vkCmdEndQuery(commands, pool, query);
  }

  std::vector<std::uint64_t> results(std::uint32_t queries, std::size_t each = 1) {
    std::vector<std::uint64_t> all(queries * each);
    check(vkGetQueryPoolResults(device, pool, 0, queries, all.size() * 8, all.data(), each * 8,
                                VK_QUERY_RESULT_64_BIT));
    return all;
  }

  VkQueryPool pool = VK_NULL_HANDLE;
  VkQueryControlFlags flags = 0;
};

TEST_F(Queries, CountTheSamplesThatPassEveryTest) {
  make_pool(VK_QUERY_TYPE_OCCLUSION);
  const Frame into =
      frame({.depth_stencil = VK_FORMAT_D16_UNORM, .samples = VK_SAMPLE_COUNT_4_BIT});
  render(into, [&](VkCommandBuffer commands) {
    const auto count = [&](std::uint32_t query, const State& state, const Vertices& vertices) {
      counted(commands, query, [&] { draw(commands, state, vertices, into); });
    };
    draw(commands, {.tests_depth = true}, rectangle(box), into);
    count(0, {.fragment = "", .tests_depth = true, .writes_depth = false, .blends = {{}}},
          rectangle(everywhere, {}, 0.6));
    count(1, {.sample_mask = 0b1101}, rectangle(box));
    count(2, {.fragment = "discard"}, rectangle(box));
    count(3, {.discards = true, .dynamic = {VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE}},
          rectangle(box));
    count(4, {.fragment = "", .blends = {{}}}, rectangle(box) + rectangle(box));
  });
  EXPECT_THAT(results(5), ElementsAre(4 * (width * height - box_pixels), 3 * box_pixels,
                                      4 * box_pixels * 2 / 3, 0, 8 * box_pixels));
}

TEST_F(Queries, SpanRenderingsAndSecondaryBuffersButNotClears) {
  make_pool(VK_QUERY_TYPE_OCCLUSION);
  const Frame into = frame();
  const VkCommandBufferInheritanceRenderingInfo formats{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_RENDERING_INFO,
      .colorAttachmentCount = 1,
      .pColorAttachmentFormats = into.format.colors.data(),
      .rasterizationSamples = VK_SAMPLE_COUNT_1_BIT};
  VkCommandBuffer secondary =
      record_inside({.pNext = &formats, .occlusionQueryEnable = VK_TRUE, .queryFlags = flags},
                    [&](auto commands) { draw(commands, {}, rectangle(box), into); });
  const Buffer copied = buffer({0});
  run([&](VkCommandBuffer commands) {
    counted(commands, 0, [&] {
      for (int i = 0; i < 2; ++i) {
        begin_rendering(commands, into, VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT);
        vkCmdExecuteCommands(commands, 1, &secondary);
        vkCmdEndRendering(commands);
        barrier(commands);
      }
    });
    vkCmdCopyQueryPoolResults(commands, pool, 0, 1, copied.handle, 0, 4, VK_QUERY_RESULT_WAIT_BIT);
  });
  EXPECT_EQ(copied.words[0], 2 * box_pixels);
}

TEST_F(Queries, TakeOneSlotForEachView) {
  make_pool(VK_QUERY_TYPE_OCCLUSION);
  const Frame into = frame({.layers = 4, .views = 0b1011});
  render(into, [&](VkCommandBuffer commands) {
    counted(commands, 0, [&] { draw(commands, {}, rectangle(box), into); });
  });
  const std::vector<std::uint64_t> each = results(3);
  EXPECT_EQ(each[0] + each[1] + each[2], 3 * box_pixels);
}

TEST_F(Queries, GatherStatisticsOfEachStage) {
  make_pool(VK_QUERY_TYPE_PIPELINE_STATISTICS,
            VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT |
                VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_PRIMITIVES_BIT |
                VK_QUERY_PIPELINE_STATISTIC_VERTEX_SHADER_INVOCATIONS_BIT |
                VK_QUERY_PIPELINE_STATISTIC_CLIPPING_INVOCATIONS_BIT |
                VK_QUERY_PIPELINE_STATISTIC_CLIPPING_PRIMITIVES_BIT |
                VK_QUERY_PIPELINE_STATISTIC_FRAGMENT_SHADER_INVOCATIONS_BIT);
  const Frame into = frame();
  render(into, [&](VkCommandBuffer commands) {
    draw(commands, {}, rectangle(everywhere), into);
    bind_vertices(commands, rectangle(box) + rectangle({{500, 0}, {9, 9}}));
    counted(commands, 0, [&] { vkCmdDraw(commands, 12, 3, 0, 0); });
    draw(commands, rectangle(everywhere));
  });
  // Helpers may count among the fragments.
  EXPECT_THAT(results(1, 6), ElementsAre(36, 12, 36, 12, AllOf(Ge(6), Le(12)),
                                         AllOf(Ge(3 * box_pixels), Le(5 * box_pixels))));
}

class OwnFrameCounts : public Graphics {
 protected:
  OwnFrameCounts() {
    instance_extensions = {"VK_KHR_surface", "VK_EXT_headless_surface"};
    device_extensions = {"VK_KHR_swapchain"};
  }

  /// Of a new swapchain, whatever its image holds.
  void present_a_frame() {
    const VkHeadlessSurfaceCreateInfoEXT headless{
        VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
    VkSurfaceKHR surface = VK_NULL_HANDLE;
    check(vkCreateHeadlessSurfaceEXT(instance, &headless, nullptr, &surface));
    cleanups.emplace_back([=, this] { vkDestroySurfaceKHR(instance, surface, nullptr); });
    VkSwapchainKHR chain = make(vkCreateSwapchainKHR, vkDestroySwapchainKHR,
                                {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                 .surface = surface,
                                 .minImageCount = 2,
                                 .imageFormat = VK_FORMAT_B8G8R8A8_UNORM,
                                 .imageExtent = {8, 8},
                                 .imageArrayLayers = 1,
                                 .imageUsage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT,
                                 .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                 .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR});
    std::uint32_t count = 0;
    check(vkGetSwapchainImagesKHR(device, chain, &count, nullptr));
    std::vector<VkImage> images(count);
    check(vkGetSwapchainImagesKHR(device, chain, &count, images.data()));
    VkFence ready = make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
    std::uint32_t index = 0;
    check(vkAcquireNextImageKHR(device, chain, UINT64_MAX, VK_NULL_HANDLE, ready, &index));
    check(vkWaitForFences(device, 1, &ready, VK_TRUE, UINT64_MAX));
    const VkImageMemoryBarrier shown{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .newLayout = VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
                                     .image = images[index],
                                     .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
    run([&](VkCommandBuffer commands) {
      vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                           VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 0, nullptr, 0, nullptr, 1,
                           &shown);
    });
    const VkPresentInfoKHR info{
        VK_STRUCTURE_TYPE_PRESENT_INFO_KHR, nullptr, 0, nullptr, 1, &chain, &index};
    check(vkQueuePresentKHR(queue, &info));
    check(vkDeviceWaitIdle(device));
  }

  ScratchFolder folder;
  const ScopedVariable wanted{"WAVEKILN_FRAMES", folder.path()};
};

TEST_F(OwnFrameCounts, HaveTheDrawsTrianglesAndPixelsOfEachFrame) {
  const Frame into = frame();
  render(into, [&](VkCommandBuffer commands) {
    draw(commands, {}, rectangle(box) + rectangle({{500, 0}, {9, 9}}), into);
    vkCmdDraw(commands, 6, 2, 0, 0);
  });
  render(into, {.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST}, {{at(5.5, 5.5)}});
  present_a_frame();
  present_a_frame();
  std::ifstream file(std::filesystem::directory_iterator(folder.path())->path() / "frames.jsonl");
  const auto has = [](const std::string& name, std::uint64_t count) {
    return testing::ContainsRegex('"' + name + "\":" + std::to_string(count) + "[,}]");
  };
  std::string line;
  std::getline(file, line);
  EXPECT_THAT(line, AllOf(has("draws", 3), has("triangles", 8), has("pixels", 3 * box_pixels + 1)));
  std::getline(file, line);
  EXPECT_THAT(line, AllOf(has("draws", 0), has("triangles", 0), has("pixels", 0)));
}

}  // namespace
}  // namespace wavekiln::test
