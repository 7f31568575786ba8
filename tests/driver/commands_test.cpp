// Dispatches, transfers between buffers, secondary command buffers and queries.
#include <numeric>

#include "driver/harness.h"

namespace wavekiln::test {
namespace {

using testing::ElementsAre;

class Commands : public Driver {
 protected:
  void SetUp() override {
    open();
    of = storage_layout(1);
    out = buffer(Words(6));
    set = storage_set(of, {out.whole()});
    VkComputePipelineCreateInfo info = pipeline_info(spirv("groups"), of);
    info.flags = VK_PIPELINE_CREATE_DISPATCH_BASE_BIT;
    code = pipeline(info);
  }

  void push(VkCommandBuffer commands, std::uint32_t offset, const Words& values) const {
    vkCmdPushConstants(commands, of.pipeline, VK_SHADER_STAGE_COMPUTE_BIT, offset,
                       static_cast<std::uint32_t>(4 * values.size()), values.data());
  }

  void prepare(VkCommandBuffer commands) const {
    bind(commands, code, of, set);
    push(commands, 0, {100, 10});
  }

  Layout of;
  Buffer out;
  VkDescriptorSet set = VK_NULL_HANDLE;
  VkPipeline code = VK_NULL_HANDLE;
};

TEST_F(Commands, ABaseMovesTheWorkgroupsButNotTheirCount) {
  run([&](VkCommandBuffer commands) {
    prepare(commands);
    push(commands, 4, {20});
    vkCmdDispatchBase(commands, 1, 1, 0, 2, 1, 1);
    barrier(commands);
    vkCmdDispatch(commands, 1, 0, 1);
  });
  EXPECT_THAT(out.contents(), ElementsAre(0, 0, 0, 0, 122, 122));
}

TEST_F(Commands, AnIndirectDispatchReadsItsCountsWhenItRuns) {
  const Buffer counts = buffer({9, 9, 9, 9});
  run([&](VkCommandBuffer commands) {
    vkCmdUpdateBuffer(commands, counts.handle, 4, 12, Words{1, 2, 1}.data());
    barrier(commands);
    prepare(commands);
    vkCmdDispatchIndirect(commands, counts.handle, 4);
  });
  EXPECT_THAT(out.contents(), ElementsAre(111, 0, 0, 111, 0, 0));
}

TEST_F(Commands, ASecondaryRunsEachTimeThatItIsNamed) {
  VkCommandBuffer secondary = record(
      [&](VkCommandBuffer commands) {
        prepare(commands);
        vkCmdDispatch(commands, 1, 1, 1);
      },
      VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  VkCommandBuffer primary = record([&](VkCommandBuffer commands) {
    vkCmdExecuteCommands(commands, 2, std::vector{secondary, secondary}.data());
  });
  submit(primary);
  submit(primary);
  check(vkQueueWaitIdle(queue));
  EXPECT_EQ(out.words[0], 444);
}

TEST_F(Commands, LongCopiesAndFillsEndWhereTheyShould) {
  Words numbers(300'001);
  std::iota(numbers.begin(), numbers.end(), 0);
  const Buffer from = buffer(numbers);
  const Buffer to = buffer(numbers);
  run([&](VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, to.handle, 8, VK_WHOLE_SIZE, 0xAABBCCDD);
    barrier(commands);
    const VkBufferCopy2 region{VK_STRUCTURE_TYPE_BUFFER_COPY_2, nullptr, 40, 12, 800'000};
    const VkCopyBufferInfo2 info{
        VK_STRUCTURE_TYPE_COPY_BUFFER_INFO_2, nullptr, from.handle, to.handle, 1, &region};
    vkCmdCopyBuffer2(commands, &info);
  });
  Words expected = numbers;
  std::fill(expected.begin() + 2, expected.end(), 0xAABBCCDD);
  std::copy_n(numbers.begin() + 10, 200'000, expected.begin() + 3);
  EXPECT_TRUE(to.contents() == expected);
}

TEST_F(Commands, StatisticsCountTheThreadsBetweenBeginAndEnd) {
  VkQueryPool pool =
      make(vkCreateQueryPool, vkDestroyQueryPool,
           {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
            .queryType = VK_QUERY_TYPE_PIPELINE_STATISTICS,
            .queryCount = 1,
            .pipelineStatistics = VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT});
  const Buffer results = buffer({7, 7, 7});
  run([&](VkCommandBuffer commands) {
    vkCmdResetQueryPool(commands, pool, 0, 1);
    prepare(commands);
    vkCmdDispatch(commands, 1, 1, 1);
    barrier(commands);
    vkCmdBeginQuery(commands, pool, 0, 0);
    vkCmdDispatch(commands, 3, 2, 1);
    vkCmdEndQuery(commands, pool, 0);
    vkCmdCopyQueryPoolResults(commands, pool, 0, 1, results.handle, 0, 8,
                              VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT);
  });
  EXPECT_THAT(results.contents(), ElementsAre(6, 1, 7));
}

TEST_F(Commands, ATimestampIsWrittenOnlyOnceItIsAvailable) {
  VkQueryPool pool = make(vkCreateQueryPool, vkDestroyQueryPool,
                          {.sType = VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO,
                           .queryType = VK_QUERY_TYPE_TIMESTAMP,
                           .queryCount = 3});
  vkResetQueryPool(device, pool, 0, 3);
  run([&](VkCommandBuffer commands) {
    vkCmdWriteTimestamp(commands, VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
    prepare(commands);
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdWriteTimestamp2(commands, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT, pool, 1);
  });
  std::vector<std::uint64_t> results(6, 7);
  EXPECT_EQ(vkGetQueryPoolResults(device, pool, 0, 3, 48, results.data(), 16,
                                  VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT),
            VK_NOT_READY);
  EXPECT_THAT(results, ElementsAre(testing::Gt(7), 1, testing::Gt(results[0]), 1, 7, 0));
}

}  // namespace
}  // namespace wavekiln::test
