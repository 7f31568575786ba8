// Queues run beside the host and each other, and wait where they are told to.
#include "driver/harness.h"

namespace wavekiln::test {
namespace {

constexpr std::uint64_t a_moment = 20'000'000;

class Synchronization : public Driver {
 protected:
  VkSemaphore semaphore(VkSemaphoreType type) {
    const VkSemaphoreTypeCreateInfo chain{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                          type};
    return make(vkCreateSemaphore, vkDestroySemaphore,
                {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &chain});
  }

  VkFence fence(VkFenceCreateFlags flags = 0) {
    return make(vkCreateFence, vkDestroyFence,
                {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, nullptr, flags});
  }

  using Use = std::pair<VkSemaphore, std::uint64_t>;
  void submit_between(VkQueue to, Use wait, const Recording& work, Use signal) {
    const auto info_of = [](Use use) {
      return VkSemaphoreSubmitInfo{VK_STRUCTURE_TYPE_SEMAPHORE_SUBMIT_INFO, nullptr, use.first,
                                   use.second, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT};
    };
    const std::vector uses{info_of(wait), info_of(signal)};
    const VkCommandBufferSubmitInfo commands{VK_STRUCTURE_TYPE_COMMAND_BUFFER_SUBMIT_INFO, nullptr,
                                             record(work)};
    const VkSubmitInfo2 info{
        VK_STRUCTURE_TYPE_SUBMIT_INFO_2, nullptr, 0, 1, uses.data(), 1, &commands, 1, &uses[1]};
    check(vkQueueSubmit2(to, 1, &info, VK_NULL_HANDLE));
  }

  VkResult wait(VkSemaphore timeline, std::uint64_t value, std::uint64_t timeout) {
    const VkSemaphoreWaitInfo info{
        VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &timeline, &value};
    return vkWaitSemaphores(device, &info, timeout);
  }
};

TEST_F(Synchronization, WorkMayWaitForWhatIsSubmittedOrSignalledLater) {
  VkSemaphore timeline = semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  const Buffer cells = buffer({0, 0});
  const auto copy = [&](VkCommandBuffer commands) {
    const VkBufferCopy region{0, 4, 4};
    vkCmdCopyBuffer(commands, cells.handle, cells.handle, 1, &region);
  };
  const auto fill = [&](VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, cells.handle, 0, 4, 5);
  };
  submit_between(queue, {timeline, 2}, copy, {timeline, 3});
  submit_between(other_queue, {timeline, 1}, fill, {timeline, 2});
  EXPECT_EQ(wait(timeline, 1, a_moment), VK_TIMEOUT);
  EXPECT_EQ(cells.contents(), (Words{0, 0}));

  const VkSemaphoreSignalInfo go{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, 1};
  check(vkSignalSemaphore(device, &go));
  EXPECT_EQ(wait(timeline, 3, UINT64_MAX), VK_SUCCESS);
  EXPECT_EQ(cells.contents(), (Words{5, 5}));
  std::uint64_t value = 0;
  check(vkGetSemaphoreCounterValue(device, timeline, &value));
  EXPECT_EQ(value, 3);
}

TEST_F(Synchronization, AWaitIsNotHeldUpByLaterWorkOnTheSameQueue) {
  VkSemaphore done = semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  VkSemaphore gate = semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  const Buffer cell = buffer({0});
  const auto fill = [&](std::uint32_t value) {
    return [&, value](VkCommandBuffer commands) {
      vkCmdFillBuffer(commands, cell.handle, 0, 4, value);
    };
  };
  for (std::uint32_t step = 1; step < 100; step += 2) {
    submit_between(queue, {gate, 0}, fill(step), {done, step});
    submit_between(queue, {gate, step}, fill(step + 1), {done, step + 1});
    ASSERT_EQ(wait(done, step, UINT64_MAX), VK_SUCCESS);
    EXPECT_EQ(cell.words[0], step);
    const VkSemaphoreSignalInfo go{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, gate, step};
    check(vkSignalSemaphore(device, &go));
    check(vkQueueWaitIdle(queue));
    EXPECT_EQ(cell.words[0], step + 1);
  }
}

TEST_F(Synchronization, ABinarySemaphoreIsUsedUpByEachWait) {
  VkSemaphore timeline = semaphore(VK_SEMAPHORE_TYPE_TIMELINE);
  VkSemaphore binary = semaphore(VK_SEMAPHORE_TYPE_BINARY);
  const Buffer x = buffer(Words(4, 1));
  const Buffer y = buffer(Words(4, 1));
  const Layout of = storage_layout(2);
  VkPipeline code = pipeline("add", of);
  const auto add = [&](const Buffer& from, const Buffer& to) {
    return [=, set = storage_set(of, {from.whole(), to.whole()})](VkCommandBuffer commands) {
      bind(commands, code, of, set);
      vkCmdDispatch(commands, 1, 1, 1);
    };
  };
  for (std::uint64_t round = 0; round < 10; ++round) {
    submit_between(queue, {timeline, round}, add(x, y), {binary, 0});
    submit_between(other_queue, {binary, 0}, add(y, x), {timeline, round + 1});
  }
  check(vkDeviceWaitIdle(device));
  // Fibonacci's numbers 21 and 22.
  EXPECT_EQ(y.words[0], 10946);
  EXPECT_EQ(x.words[0], 17711);
}

TEST_F(Synchronization, FencesAreAwaitedSinglyOrTogether) {
  const std::vector fences{fence(VK_FENCE_CREATE_SIGNALED_BIT), fence()};
  EXPECT_EQ(vkWaitForFences(device, 2, fences.data(), VK_FALSE, 0), VK_SUCCESS);
  EXPECT_EQ(vkWaitForFences(device, 2, fences.data(), VK_TRUE, a_moment), VK_TIMEOUT);
  check(vkQueueSubmit(queue, 0, nullptr, fences[1]));
  EXPECT_EQ(vkWaitForFences(device, 2, fences.data(), VK_TRUE, UINT64_MAX), VK_SUCCESS);
  check(vkResetFences(device, 1, fences.data()));
  EXPECT_EQ(vkGetFenceStatus(device, fences[0]), VK_NOT_READY);
  EXPECT_EQ(vkGetFenceStatus(device, fences[1]), VK_SUCCESS);
}

TEST_F(Synchronization, EventsPassBetweenTheHostAndAQueue) {
  VkEvent go = make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  VkEvent done = make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  check(vkSetEvent(device, go));
  EXPECT_EQ(vkGetEventStatus(device, done), VK_EVENT_RESET);
  run([&](VkCommandBuffer commands) {
    vkCmdWaitEvents(commands, 1, &go, VK_PIPELINE_STAGE_HOST_BIT,
                    VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, nullptr, 0, nullptr, 0, nullptr);
    vkCmdSetEvent(commands, done, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    vkCmdResetEvent2(commands, go, VK_PIPELINE_STAGE_2_ALL_COMMANDS_BIT);
  });
  EXPECT_EQ(vkGetEventStatus(device, go), VK_EVENT_RESET);
  EXPECT_EQ(vkGetEventStatus(device, done), VK_EVENT_SET);
}

}  // namespace
}  // namespace wavekiln::test
