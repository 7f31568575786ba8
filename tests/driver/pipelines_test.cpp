// Making pipelines, their caches, and the driver's own tools: the checker and the trace.
#include <fstream>
#include <sstream>

#include "driver/harness.h"
#include "scratch.h"
#include "support/disk_cache.h"

namespace wavekiln::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Pipelines : public Driver {
 protected:
  VkPipelineCache cache(const std::string& data) {
    return make(
        vkCreatePipelineCache, vkDestroyPipelineCache,
        {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO, nullptr, 0, data.size(), data.data()});
  }

  std::string data_of(VkPipelineCache of) {
    std::size_t size = 0;
    check(vkGetPipelineCacheData(device, of, &size, nullptr));
    std::string data(size, '\0');
    check(vkGetPipelineCacheData(device, of, &size, data.data()));
    return data;
  }

  /// The first result of shaders/add.comp with its constant set, which is that constant.
  std::uint32_t specialised(std::uint32_t factor, VkPipelineCache with = VK_NULL_HANDLE) {
    const Layout of = storage_layout(2);
    const Words data{99, factor};
    const std::vector<VkSpecializationMapEntry> entries{{3, 0, 4}, {7, 4, 4}};
    const VkSpecializationInfo constants{2, entries.data(), 8, data.data()};
    VkComputePipelineCreateInfo info = pipeline_info(spirv("add"), of);
    info.stage.pSpecializationInfo = &constants;
    VkPipeline code = pipeline(info, with);
    const Buffer y = buffer(Words(4));
    VkDescriptorSet set = storage_set(of, {buffer(Words(4, 1)).whole(), y.whole()});
    run([&](VkCommandBuffer commands) {
      bind(commands, code, of, set);
      vkCmdDispatch(commands, 1, 1, 1);
    });
    return y.words[0];
  }
};

TEST_F(Pipelines, ConstantsAreSetByTheirIds) { EXPECT_EQ(specialised(6), 6); }

TEST_F(Pipelines, SavedCachesMergeAndTheirCodeRuns) {
  const std::size_t empty = data_of(cache("")).size();
  EXPECT_EQ(empty, sizeof(VkPipelineCacheHeaderVersionOne));
  VkPipelineCache first = cache("");
  VkPipelineCache second = cache("");
  specialised(2, first);
  specialised(3, second);
  VkPipelineCache both = cache(data_of(first));
  check(vkMergePipelineCaches(device, both, 1, &second));
  const std::string saved = data_of(both);
  EXPECT_EQ(saved.size(), data_of(first).size() + data_of(second).size() - empty);
  EXPECT_EQ(specialised(3, both), 3);
  EXPECT_EQ(data_of(both), saved);

  std::string part(saved.size() - 1, '\0');
  std::size_t size = part.size();
  EXPECT_EQ(vkGetPipelineCacheData(device, both, &size, part.data()), VK_INCOMPLETE);
  EXPECT_EQ(data_of(cache(part.substr(0, size))).size(), size);
  EXPECT_GT(size, empty);
}

TEST_F(Pipelines, ADamagedCacheLosesOnlyItsCode) {
  VkPipelineCache good = cache("");
  specialised(2, good);
  const std::string saved = data_of(good);
  std::string changed = saved;
  changed[changed.size() / 2] ^= 1;
  for (const std::string& data : {changed, saved.substr(0, saved.size() - 1), saved.substr(1)}) {
    VkPipelineCache damaged = cache(data);
    EXPECT_EQ(data_of(damaged).size(), sizeof(VkPipelineCacheHeaderVersionOne));
    EXPECT_EQ(specialised(2, damaged), 2);
  }
}

TEST_F(Pipelines, ARightHashDoesNotPassAnEntryOfTheWrongSize) {
  VkPipelineCache good = cache("");
  specialised(2, good);
  const std::string saved = data_of(good);
  constexpr std::size_t header = sizeof(VkPipelineCacheHeaderVersionOne);
  const std::string key = saved.substr(header, 32);
  const auto with_entry = [&](std::uint64_t size, const std::string& code) {
    return cache(saved.substr(0, header) + key + CacheKey({key, code}).digits() +
                 std::string(reinterpret_cast<const char*>(&size), sizeof size) + code);
  };
  EXPECT_EQ(data_of(with_entry(UINT64_MAX, "abc")).size(), header);
  VkPipelineCache tiny = with_entry(3, "abc");
  EXPECT_GT(data_of(tiny).size(), header);
  EXPECT_EQ(specialised(2, tiny), 2);
  EXPECT_EQ(data_of(tiny), saved);
}

TEST_F(Pipelines, OneThatMayNotCompileSaysSoAndTheNextIsStillMade) {
  std::vector infos(2, pipeline_info(spirv("add"), storage_layout(2)));
  infos[0].flags = VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
  VkPipelineCreationFeedback feedback{};
  const VkPipelineCreationFeedbackCreateInfo chain{
      VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO, nullptr, &feedback};
  infos[1].pNext = &chain;
  std::vector<VkPipeline> made(2);
  EXPECT_EQ(vkCreateComputePipelines(device, nullptr, 2, infos.data(), nullptr, made.data()),
            VK_PIPELINE_COMPILE_REQUIRED);
  EXPECT_THAT(made, ElementsAre(nullptr, testing::NotNull()));
  EXPECT_EQ(feedback.flags, VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT);
  vkDestroyPipeline(device, made[1], nullptr);
}

TEST_F(Pipelines, PrivateDataDoesNotPassToANewObjectInTheSamePlace) {
  VkPrivateDataSlot slot = make(vkCreatePrivateDataSlot, vkDestroyPrivateDataSlot,
                                {VK_STRUCTURE_TYPE_PRIVATE_DATA_SLOT_CREATE_INFO});
  for (int round = 0; round < 3; ++round) {
    const VkEventCreateInfo info{VK_STRUCTURE_TYPE_EVENT_CREATE_INFO};
    VkEvent event = VK_NULL_HANDLE;
    check(vkCreateEvent(device, &info, nullptr, &event));
    const auto data = [&] {
      std::uint64_t value = 1;
      vkGetPrivateData(device, VK_OBJECT_TYPE_EVENT, std::bit_cast<std::uint64_t>(event), slot,
                       &value);
      return value;
    };
    EXPECT_EQ(data(), 0);
    check(vkSetPrivateData(device, VK_OBJECT_TYPE_EVENT, std::bit_cast<std::uint64_t>(event), slot,
                           8));
    EXPECT_EQ(data(), 8);
    vkDestroyEvent(device, event, nullptr);
  }
}

class Checker : public Driver {
 protected:
  void SetUp() override { open(/*robust=*/false); }

  std::string said_of(const std::string& name, const std::vector<VkDescriptorBufferInfo>& buffers) {
    testing::internal::CaptureStderr();
    dispatch(name, buffers);
    return testing::internal::GetCapturedStderr();
  }

 private:
  ScopedVariable checks_{"WAVEKILN_CHECK", "1"};
};

TEST_F(Checker, SaysNothingOfASoundShaderWhichRunsOnce) {
  const Buffer y = buffer({1, 2, 3, 4});
  EXPECT_EQ(said_of("add", {buffer(Words(4, 10)).whole(), y.whole()}), "");
  EXPECT_THAT(y.contents(), ElementsAre(11, 12, 13, 14));
}

TEST_F(Checker, NamesTheLineOfAMissingBarrierAndTheWorkIsStillDone) {
  const Buffer y = buffer(Words(64));
  EXPECT_THAT(said_of("race", {y.whole()}), AllOf(HasSubstr("race.comp:7"), HasSubstr("race")));
  EXPECT_THAT(y.contents(), Each(9));
}

TEST_F(Checker, NamesAnAccessOutOfBoundsAndKeepsItFromHappening) {
  const Buffer all = buffer(Words(8));
  EXPECT_THAT(said_of("scatter", {buffer({0, 1, 2, 5}).whole(), {all.handle, 0, 16}}),
              AllOf(HasSubstr("scatter.comp:5"), HasSubstr("out of bounds")));
  EXPECT_THAT(all.contents(), ElementsAre(1, 1, 1, 0, 0, 0, 0, 0));
}

TEST_F(Checker, SeesARaceBetweenBindingsThatOverlap) {
  const Buffer all = buffer(Words(12));
  const Layout of = storage_layout(2);
  VkPipeline code = pipeline("add", of);
  VkDescriptorSet set = storage_set(of, {{all.handle, 16, 32}, {all.handle, 0, 32}});
  testing::internal::CaptureStderr();
  run([&](VkCommandBuffer commands) {
    for (int twice = 0; twice < 2; ++twice) {
      bind(commands, code, of, set);
      vkCmdDispatch(commands, 2, 1, 1);
      barrier(commands);
    }
  });
  const std::string said = testing::internal::GetCapturedStderr();
  EXPECT_THAT(said, HasSubstr("race"));
  EXPECT_EQ(said.find("check:"), said.rfind("check:"));
}

TEST_F(Pipelines, ATraceShowsEachDispatch) {
  const std::string path = testing::TempDir() + "driver-" + std::to_string(getpid()) + ".json";
  const ScopedVariable trace("WAVEKILN_TRACE", path);
  dispatch("add", {buffer(Words(12)).whole(), buffer(Words(12)).whole()}, 3);
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  std::remove(path.c_str());
  EXPECT_THAT(contents.str(), AllOf(HasSubstr("Vulkan queue 0"), HasSubstr("3x1x1 workgroups")));
}

}  // namespace
}  // namespace wavekiln::test
