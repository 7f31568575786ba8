// Each scenario is run again and again on a new device, with its n-th allocation failing: once, and
// then for good. It must give the right result or a code for the failure, and leak nothing.
//
// Usage: driver_allocation_tests [GTEST OPTION]... [MOST]. MOST is the number of values of n,
// evenly spread, that a scenario gets. With one as large as its allocations it gets them all.
#include <dlfcn.h>
#include <malloc.h>

#include "driver/allocation/failures.h"
#include "driver/graphics/fixture.h"
#include "driver/present/fixture.h"
#include "scratch.h"

namespace wavekiln::test {
namespace {

using testing::AnyOf;
using testing::ElementsAre;

std::uint64_t most_places = 40;

std::string message_of(VkResult result) { return "VkResult " + std::to_string(result); }

/// `Scenario` has `prepare`, in which nothing fails, and `work`.
template <class Scenario>
class Attempt : public Scenario {
 public:
  /// Gives how many allocations the work asked for.
  std::uint64_t go(const Failures& failures) {
    this->prepare();
    start_failing(failures);
    std::string error;
    try {
      this->work();
    } catch (const std::runtime_error& thrown) {
      error = thrown.what();
    }
    if (failures.for_good) this->TearDown();
    const std::uint64_t asked = stop_failing();
    const bool is_lost = error == message_of(VK_ERROR_DEVICE_LOST);
    if (!error.empty()) {
      EXPECT_GT(asked, failures.first) << error;
      EXPECT_THAT(error, AnyOf(message_of(VK_ERROR_OUT_OF_HOST_MEMORY),
                               message_of(VK_ERROR_OUT_OF_DEVICE_MEMORY),
                               message_of(VK_ERROR_DEVICE_LOST)));
    }
    if (!error.empty() && !is_lost && !failures.for_good) this->recover();
    this->TearDown();
    return asked;
  }

 private:
  void TestBody() override {}
};

template <class Scenario>
void sweep(bool inside_llvm = false) {
  const auto attempt = [](const Failures& failures) { return Attempt<Scenario>().go(failures); };
  attempt({});
  const std::uint64_t all = attempt({.inside_llvm = inside_llvm});
  ASSERT_GT(all, 0);
  const std::uint64_t places = std::min(all, most_places);
  std::cout << places << " of " << all << " allocations\n";
  for (std::uint64_t i = 0; i < 2 * places && !testing::Test::HasFailure(); ++i) {
    const Failures failures{i / 2 * all / places, i % 2 != 0, inside_llvm};
    SCOPED_TRACE(testing::Message() << "allocation " << failures.first << " of " << all
                                    << (failures.for_good ? " and all later ones" : ""));
    if (inside_llvm) {
      // The first gives up a code generator, so the second fails while it makes another.
      for (const Failures& next : {failures, failures, Failures{}}) attempt(next);
      continue;
    }
    // What is kept for the whole process is made only once, while a leak is made every time.
    const auto grows = [&] {
      const std::size_t before = live_blocks();
      attempt(failures);
      return live_blocks() > before;
    };
    EXPECT_FALSE(grows() && grows() && grows() && grows()) << "memory is leaked";
  }
  attempt({});
}

/// After a failure that has not lost the device, the same work succeeds on it.
template <class Fixture>
class OnADevice : public Fixture {
 protected:
  virtual void prepare() { this->SetUp(); }
  virtual void work() = 0;
  virtual void recover() { work(); }
};

class Opening : public OnADevice<Driver> {
 protected:
  void prepare() override {}
  void recover() override {
    TearDown();
    work();
  }

  /// The questions have no code for a failure, so they must always be answered.
  void work() override {
    open();
    VkPhysicalDeviceMaintenance3Properties limits{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_3_PROPERTIES};
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits};
    vkGetPhysicalDeviceProperties2(physical, &properties);
    EXPECT_GE(limits.maxPerSetDescriptors, 1024);
    VkPhysicalDeviceMemoryProperties memory{};
    vkGetPhysicalDeviceMemoryProperties(physical, &memory);
    EXPECT_EQ(memory.memoryHeapCount, 1);
    VkFormatProperties format{};
    vkGetPhysicalDeviceFormatProperties(physical, VK_FORMAT_R8_UNORM, &format);
    EXPECT_NE(format.optimalTilingFeatures, 0);
    const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
    const VkDescriptorSetLayoutCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                               nullptr, 0, 1, &binding};
    VkDescriptorSetLayoutSupport support{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_SUPPORT};
    vkGetDescriptorSetLayoutSupport(device, &info, &support);
    EXPECT_TRUE(support.supported);
  }
};

TEST(Allocations, MayFailWhileADeviceIsOpened) {
  // First, while the tables that last as long as the process are still to be made.
  ASSERT_NE(dlopen("$ORIGIN/libwavekiln_vulkan.so", RTLD_NOW), nullptr);
  std::uint64_t first = 0;
  while (Attempt<Opening>().go({first, /*for_good=*/true}) > first) ++first;
  sweep<Opening>();
}

class Compiling : public OnADevice<Driver> {
 protected:
  void work() override {
    const auto cache = [&](const std::string& data) {
      return make(
          vkCreatePipelineCache, vkDestroyPipelineCache,
          {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0, data.size(), data.data()});
    };
    const Layout of = storage_layout(2);
    VkPipelineCache first = cache("");
    VkPipeline code = pipeline(pipeline_info(spirv("add"), of), first);
    std::string data(1 << 16, '\0');
    std::size_t size = data.size();
    check(vkGetPipelineCacheData(device, first, &size, data.data()));
    check(vkMergePipelineCaches(device, cache(data.substr(0, size)), 1, &first));

    const Buffer sums = buffer({1, 2, 3, 4});
    VkDescriptorSet set = storage_set(of, {buffer({10, 20, 30, 40}).whole(), sums.whole()});
    run([&](VkCommandBuffer commands) {
      bind(commands, code, of, set);
      vkCmdDispatch(commands, 1, 1, 1);
    });
    EXPECT_THAT(sums.contents(), ElementsAre(11, 22, 33, 44));
  }
};

TEST(Allocations, MayFailWhileAPipelineIsTakenFromTheCache) { sweep<Compiling>(); }

TEST(Allocations, MayFailWhileAPipelineIsCompiled) {
  const ScopedVariable no_cache("WAVEKILN_CACHE_MB", "0");
  sweep<Compiling>();
}

TEST(Allocations, MayFailWhileShadersAreChecked) {
  const ScopedVariable checks("WAVEKILN_CHECK", "1");
  sweep<Compiling>();
}

/// What LLVM was working on is leaked.
TEST(Allocations, MayFailInsideLlvm) {
  const ScopedVariable no_cache("WAVEKILN_CACHE_MB", "0");
  sweep<Compiling>(/*inside_llvm=*/true);
}

class Submitting : public OnADevice<Driver> {
 protected:
  void prepare() override {
    SetUp();
    of_ = layout({VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER}, {1, 16});
    code_ = pipeline("looked_up", of_);
  }

  /// One queue fills a buffer, and the other waits for that and looks the buffer up in a table.
  void work() override {
    const Buffer jobs = buffer(Words(16));
    const Buffer pairs = buffer(Words(4));
    VkDescriptorSet set = storage_set(of_, {jobs.whole(), pairs.whole()});
    VkSemaphore filled =
        make(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO});
    VkFence done = make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
    VkEvent event = make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
    VkCommandBuffer fill = record([&](VkCommandBuffer commands) {
      vkCmdFillBuffer(commands, pairs.handle, 8, 8, 7);
      vkCmdSetEvent(commands, event, VK_PIPELINE_STAGE_TRANSFER_BIT);
    });
    VkCommandBuffer inner = record(
        [&](VkCommandBuffer commands) {
          bind(commands, code_, of_, set);
          vkCmdDispatch(commands, 1, 1, 1);
        },
        VK_COMMAND_BUFFER_LEVEL_SECONDARY);
    VkCommandBuffer look_up =
        record([&](VkCommandBuffer commands) { vkCmdExecuteCommands(commands, 1, &inner); });

    const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
    std::vector batches(8, VkSubmitInfo{VK_STRUCTURE_TYPE_SUBMIT_INFO});
    batches[0] = {batches[0].sType, nullptr, 0, nullptr, nullptr, 1, &fill, 1, &filled};
    const VkSubmitInfo second{batches[0].sType, nullptr, 1, &filled, &stage, 1, &look_up};
    const VkResult result = vkQueueSubmit(other_queue, batches.size(), batches.data(), nullptr);
    // A submission that is refused has done nothing.
    if (result != VK_SUCCESS && vkDeviceWaitIdle(device) == VK_SUCCESS) {
      EXPECT_EQ(vkGetEventStatus(device, event), VK_EVENT_RESET);
    }
    check(result);
    check(vkQueueSubmit(queue, 1, &second, done));
    check(vkWaitForFences(device, 1, &done, VK_TRUE, UINT64_MAX));
    check(vkDeviceWaitIdle(device));
    EXPECT_EQ(jobs.words[12], 7);
  }

 private:
  Layout of_;
  VkPipeline code_ = VK_NULL_HANDLE;
};

TEST(Allocations, MayFailWhileWorkIsRecordedAndSubmitted) { sweep<Submitting>(); }

/// An update has no code for a failure, and a table that is in use has to note each new format.
class Updating : public OnADevice<ImageFixture> {
 protected:
  static constexpr VkDescriptorType texels = VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER;

  void prepare() override {
    SetUp();
    of_ = layout({VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, texels}, {1, 16});
    told_ = buffer(Words(2));
    set_ = storage_set(of_, {told_.whole()});
    code_ = pipeline("texel_buffers", of_);
    EXPECT_EQ(second_texel(VK_FORMAT_R32_UINT), 9);
  }
  void work() override { EXPECT_EQ(second_texel(VK_FORMAT_R8_UINT), 2); }

 private:
  std::uint32_t second_texel(VkFormat format) {
    VkBufferView words = view(buffer({0x04030201, 9}), format, 0, 8);
    const VkWriteDescriptorSet one{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set_,
                                   .dstBinding = 1,
                                   .descriptorCount = 1,
                                   .descriptorType = texels,
                                   .pTexelBufferView = &words};
    vkUpdateDescriptorSets(device, 1, &one, 0, nullptr);
    std::ranges::fill(told_.words, 0);
    run([&](VkCommandBuffer commands) {
      bind(commands, code_, of_, set_);
      vkCmdDispatch(commands, 1, 1, 1);
    });
    return told_.words[0];
  }

  Layout of_;
  Buffer told_;
  VkDescriptorSet set_ = VK_NULL_HANDLE;
  VkPipeline code_ = VK_NULL_HANDLE;
};

TEST(Allocations, MayFailWhileDescriptorsAreUpdated) {
  // The update comes within these, and thousands for compiling follow.
  for (std::uint64_t first = 0; first < 12; ++first) Attempt<Updating>().go({first});
  sweep<Updating>();
}

constexpr VkRect2D box{{50, 20}, {33, 47}};

/// Its shaders are compiled beforehand if it `IsWarm`.
template <bool IsWarm>
class Drawing : public OnADevice<Graphics> {
 protected:
  void prepare() override {
    SetUp();
    if (IsWarm) work();
  }

  void work() override {
    const Frame into = frame({.depth_stencil = VK_FORMAT_D16_UNORM});
    if (code_ == VK_NULL_HANDLE) code_ = pipeline({.tests_depth = true}, into);
    VkQueryPool pool =
        make(vkCreateQueryPool, vkDestroyQueryPool,
             {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, VK_QUERY_TYPE_OCCLUSION, 1});
    vkResetQueryPool(device, pool, 0, 1);
    // A queue keeps what it has drawn with, and the other has not drawn yet.
    std::swap(queue, other_queue);
    render(into, [&](VkCommandBuffer commands) {
      vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, code_);
      vkCmdBeginQuery(commands, pool, 0, VK_QUERY_CONTROL_PRECISE_BIT);
      draw(commands, rectangle(box));
      vkCmdEndQuery(commands, pool, 0);
    });
    std::uint32_t passed = 0;
    check(vkGetQueryPoolResults(device, pool, 0, 1, 4, &passed, 4, VK_QUERY_RESULT_WAIT_BIT));
    EXPECT_EQ(passed, box.extent.width * box.extent.height);
    const Floats texels = download<float>(into.colors[0].image, std::size_t{4} * width * height);
    EXPECT_EQ(std::count(texels.data(), texels.data() + texels.size(), 1.F), 4 * passed);
  }

 private:
  VkPipeline code_ = VK_NULL_HANDLE;
};

TEST(Allocations, MayFailInAFirstDraw) { sweep<Drawing<false>>(); }
TEST(Allocations, MayFailInALaterDraw) { sweep<Drawing<true>>(); }

class Showing : public OnADevice<Presenting> {
 protected:
  void work() override {
    const Chain two = chain(chain_info(headless_surface(), {4, 4}));
    for (std::uint32_t frame = 0; frame < 3; ++frame) check(show(two, pattern(two.extent, frame)));
    check(vkQueueWaitIdle(queue));
  }
};

TEST(Allocations, MayFailWhileFramesArePresented) { sweep<Showing>(); }

TEST(Allocations, MayFailWhileFramesAreSavedAndTraced) {
  const ScratchFolder folder;
  const ScopedVariable frames("WAVEKILN_FRAMES", folder.path());
  const ScopedVariable trace("WAVEKILN_TRACE", folder.path("trace.json"));
  sweep<Showing>();
}

}  // namespace
}  // namespace wavekiln::test

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  if (argc > 1) wavekiln::test::most_places = std::stoull(argv[1]);
  setenv("WAVEKILN_LOG", "off", /*overwrite=*/0);
  mallopt(M_PERTURB, 0xa5);  // So that a use after a free shows.
  return RUN_ALL_TESTS();
}
