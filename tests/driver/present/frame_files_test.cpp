// The files that WAVEKILN_FRAMES asks for. They also show what a headless surface was given.
#include <png.h>

#include <array>
#include <nlohmann/json.hpp>
#include <set>

#include "driver/present/fixture.h"
#include "scratch.h"

namespace wavekiln::test {
namespace {

namespace fs = std::filesystem;
using Json = nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

std::set<std::string> names_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::directory_iterator(folder)) names.insert(entry.path().filename());
  return names;
}

class SavedFrames : public Presenting {
 protected:
  void SetUp() override {}

  Chain small_chain() { return chain(chain_info(headless_surface(), {7, 3})); }

  /// Of the one device that has presented, once it is idle.
  fs::path folder() {
    check(vkDeviceWaitIdle(device));
    const std::set<std::string> names = names_in(root);
    EXPECT_EQ(names.size(), 1);
    return root / *names.begin();
  }

  std::vector<Json> lines() {
    std::ifstream file(folder() / "frames.jsonl");
    std::vector<Json> parsed;
    for (std::string line; std::getline(file, line);) parsed.push_back(Json::parse(line));
    return parsed;
  }

  Words colours_of(std::size_t frame) {
    const fs::path file = folder() / lines().at(frame).at("image").get<std::string>();
    png_image image{.version = PNG_IMAGE_VERSION};
    EXPECT_TRUE(png_image_begin_read_from_file(&image, file.c_str())) << image.message;
    image.format = PNG_FORMAT_BGRA;
    Words colours(image.width * image.height);
    EXPECT_TRUE(png_image_finish_read(&image, nullptr, colours.data(), 0, nullptr));
    for (std::uint32_t& colour : colours) colour ^= 0xff000000;  // It has to be opaque.
    return colours;
  }

  ScratchFolder scratch;
  const fs::path root = scratch.path("made/on demand");
  const ScopedVariable wanted{"WAVEKILN_FRAMES", root};
};

TEST_F(SavedFrames, HoldThePixelsOfEachFormat) {
  open();
  VkSurfaceKHR first = headless_surface();
  std::uint32_t frame = 0;
  for (const VkFormat format : formats(first)) {
    VkSwapchainCreateInfoKHR info = chain_info(headless_surface(), {33 + frame, 9});
    info.imageFormat = format;
    check(show(chain(info), pattern(info.imageExtent, frame)));
    EXPECT_EQ(colours_of(frame), pattern(info.imageExtent, frame)) << format;
    EXPECT_EQ(lines().at(frame).at("width"), 33 + frame);
    ++frame;
  }
  EXPECT_EQ(frame, 4);
}

TEST_F(SavedFrames, CountTheDispatchesOfEachFrameByShader) {
  open();
  const Chain shown = small_chain();
  const Buffer values = buffer(Words(64));
  for (const int dispatches : {3, 0, 1}) {
    for (int i = 0; i < dispatches; ++i) dispatch("groups", {values.whole()});
    check(show(shown, pattern(shown.extent, 0)));
  }
  const std::vector<Json> frames = lines();
  ASSERT_EQ(frames.size(), 3);
  EXPECT_EQ(frames[0].at("format_version"), 1);
  EXPECT_EQ(frames[0].at("dispatches"), 3);
  EXPECT_EQ(frames[1].at("dispatches"), 0);
  EXPECT_EQ(frames[1].at("shader_seconds"), Json::object());
  EXPECT_EQ(frames[2].at("frame"), 2);
  EXPECT_EQ(frames[2].at("dispatches"), 1);
  EXPECT_EQ(frames[2].at("draws"), 0);
  const Json& shaders = frames[2].at("shader_seconds");
  ASSERT_EQ(shaders.size(), 1);
  EXPECT_TRUE(frames[0].at("shader_seconds").contains(shaders.begin().key()));
  EXPECT_GT(shaders.front().get<double>(), 0);
  EXPECT_LT(shaders.front().get<double>(), frames[2].at("seconds").get<double>());
}

TEST_F(SavedFrames, OnlyTheChosenGetAnImage) {
  const ScopedVariable chosen("WAVEKILN_FRAME_IMAGES", "1,3-4,6-/3");
  open();
  const Chain shown = small_chain();
  for (std::uint32_t i = 0; i < 11; ++i) check(show(shown, pattern(shown.extent, i)));
  EXPECT_THAT(names_in(folder()), ElementsAre("000001.png", "000003.png", "000004.png",
                                              "000006.png", "000009.png", "frames.jsonl"));
  EXPECT_TRUE(lines().at(10).at("image").is_null());
  EXPECT_EQ(colours_of(9), pattern(shown.extent, 9));
}

TEST_F(SavedFrames, OneCallPresentsToSeveralSwapchains) {
  open();
  const std::array chains{small_chain(), small_chain()};
  std::array frames{acquire(chains[0]), acquire(chains[1])};
  for (const std::uint32_t i : {0, 1}) copy(chains[i], frames[i], pattern(chains[i].extent, i));
  const std::array waits{frames[0].ready, frames[1].ready};
  const std::array handles{chains[0].handle, chains[1].handle};
  const std::array indices{frames[0].index, frames[1].index};
  std::array results{VK_INCOMPLETE, VK_INCOMPLETE};
  const VkPresentInfoKHR info{VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                              nullptr,
                              2,
                              waits.data(),
                              2,
                              handles.data(),
                              indices.data(),
                              results.data()};
  check(vkQueuePresentKHR(queue, &info));
  EXPECT_THAT(results, ElementsAre(VK_SUCCESS, VK_SUCCESS));
  for (const std::uint32_t i : {0, 1}) EXPECT_EQ(colours_of(i), pattern(chains[i].extent, i));
  EXPECT_NE(lines()[0].at("swapchain"), lines()[1].at("swapchain"));
}

TEST_F(SavedFrames, APresentWaitsForTheQueueThatDraws) {
  open();
  const Chain shown = small_chain();
  const Buffer large = buffer(Words(1 << 20));
  Frame frame = acquire(shown);
  const VkClearColorValue orange{{1, 0.2F, 0, 1}};
  const VkImageSubresourceRange all{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
  draw(shown, frame, [&](VkCommandBuffer commands) {
    for (std::uint32_t i = 0; i < 200; ++i) {
      vkCmdFillBuffer(commands, large.handle, 0, VK_WHOLE_SIZE, i);
      barrier(commands);
    }
    vkCmdClearColorImage(commands, shown.images[frame.index], VK_IMAGE_LAYOUT_GENERAL, &orange, 1,
                         &all);
  });
  std::swap(queue, other_queue);
  check(present(shown, frame));
  EXPECT_EQ(colours_of(0), Words(7 * 3, 0xff3300));
}

TEST_F(SavedFrames, AnImageBoundToASwapchainSharesItsPixels) {
  open();
  const Chain shown = small_chain();
  Frame frame = acquire(shown);
  const VkImageSwapchainCreateInfoKHR of{VK_STRUCTURE_TYPE_IMAGE_SWAPCHAIN_CREATE_INFO_KHR, nullptr,
                                         shown.handle};
  VkImage alias = make(vkCreateImage, vkDestroyImage,
                       {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                        .pNext = &of,
                        .imageType = VK_IMAGE_TYPE_2D,
                        .format = VK_FORMAT_B8G8R8A8_UNORM,
                        .extent = {7, 3, 1},
                        .mipLevels = 1,
                        .arrayLayers = 1,
                        .samples = VK_SAMPLE_COUNT_1_BIT,
                        .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  const VkBindImageMemorySwapchainInfoKHR to{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_SWAPCHAIN_INFO_KHR,
                                             nullptr, shown.handle, frame.index};
  const VkBindImageMemoryInfo binding{VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, &to, alias};
  check(vkBindImageMemory2(device, 1, &binding));
  copy(shown, frame, pattern(shown.extent, 5), alias);
  check(present(shown, frame));
  EXPECT_EQ(colours_of(0), pattern(shown.extent, 5));
}

TEST_F(SavedFrames, EachDeviceThatPresentsHasAFolderOfItsOwn) {
  for (const bool presents : {true, false, true}) {
    open();
    if (presents) check(show(small_chain(), pattern({7, 3}, 0)));
    TearDown();
  }
  const std::string stem = "driver_present_tests-" + std::to_string(getpid());
  EXPECT_THAT(names_in(root), ElementsAre(stem, stem + "-2"));
}

TEST_F(SavedFrames, AFolderThatCannotBeMadeCostsOneLineAndNoFrame) {
  scratch.write("made", "a file in the way");
  open();
  testing::internal::CaptureStderr();
  const Chain shown = small_chain();
  for (std::uint32_t i = 0; i < 3; ++i)
    EXPECT_EQ(show(shown, pattern(shown.extent, i)), VK_SUCCESS);
  vkDeviceWaitIdle(device);
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_THAT(log, HasSubstr("cannot write in " + root.string() + ": Not a directory"));
  EXPECT_EQ(std::ranges::count(log, '\n'), 1);
}

using SavedFramesMisuse = SavedFrames;

TEST_F(SavedFramesMisuse, ABadChoiceOfFramesIsNamed) {
  for (const std::string choice : {"some", "1,", "-3", "5-2", "0-/0", "1-2-3", "1/"}) {
    const ScopedVariable chosen("WAVEKILN_FRAME_IMAGES", choice);
    testing::internal::CaptureStderr();
    EXPECT_ANY_THROW(open());
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                HasSubstr("WAVEKILN_FRAME_IMAGES is \"" + choice + '"'));
    TearDown();
  }
}

}  // namespace
}  // namespace wavekiln::test
