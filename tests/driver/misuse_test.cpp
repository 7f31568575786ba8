// What the driver cannot do gets a code and a line that names the cause.
#include <unistd.h>

#include <csignal>

#include "driver/harness.h"

namespace wavekiln::test {
namespace {

using testing::HasSubstr;

class Misuse : public Driver {
 protected:
  static void expect_refusal(VkResult result, const std::string& words,
                             const std::function<VkResult()>& call) {
    testing::internal::CaptureStderr();
    const VkResult given = call();
    EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr(words));
    EXPECT_EQ(given, result);
  }

  void expect_no_pipeline(const Words& code, const Layout& of, const std::string& words) {
    const VkComputePipelineCreateInfo info = pipeline_info(code, of);
    VkPipeline made = VK_NULL_HANDLE;
    expect_refusal(VK_ERROR_UNKNOWN, words, [&] {
      return vkCreateComputePipelines(device, nullptr, 1, &info, nullptr, &made);
    });
  }
};

TEST_F(Misuse, AFeatureThatIsNotOnOfferIsNamed) {
  const VkPhysicalDeviceFeatures features{.sparseBinding = VK_TRUE};
  const VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                .pEnabledFeatures = &features};
  VkDevice made = VK_NULL_HANDLE;
  expect_refusal(VK_ERROR_FEATURE_NOT_PRESENT, "sparseBinding",
                 [&] { return vkCreateDevice(physical, &info, nullptr, &made); });
}

class MisuseOfPatches : public Misuse {
 protected:
  void SetUp() override {
    device_extensions.push_back(VK_EXT_EXTENDED_DYNAMIC_STATE_2_EXTENSION_NAME);
    open();
  }

  /// It would write 1 to the cell.
  VkCommandBuffer spoilt_buffer(const Buffer& cell) {
    const auto set_points = reinterpret_cast<PFN_vkCmdSetPatchControlPointsEXT>(
        vkGetDeviceProcAddr(device, "vkCmdSetPatchControlPointsEXT"));
    VkCommandBuffer commands = begin();
    expect_refusal(VK_ERROR_FEATURE_NOT_PRESENT,
                   "vkCmdSetPatchControlPointsEXT: this driver does not implement it", [&] {
                     set_points(commands, 3);
                     vkCmdFillBuffer(commands, cell.handle, 0, 4, 1);
                     return vkEndCommandBuffer(commands);
                   });
    return commands;
  }
};

TEST_F(MisuseOfPatches, ARefusedCommandSpoilsItsBufferAndIsNeverSkipped) {
  const Buffer cell = buffer({0});
  VkCommandBuffer commands = spoilt_buffer(cell);
  expect_refusal(VK_ERROR_DEVICE_LOST, "holds a refused command", [&] {
    submit(commands);
    return vkQueueWaitIdle(queue);
  });
  EXPECT_EQ(cell.words[0], 0);
}

// The application may free whatever was in use as soon as a wait tells it of the loss.
TEST_F(MisuseOfPatches, ALossIsToldOnlyWhenTheOtherQueuesHaveStopped) {
  constexpr std::uint32_t rounds = 200;
  const Buffer cells = buffer(Words(1 << 22, 0));
  VkCommandBuffer spoilt = spoilt_buffer(buffer({0}));
  VkEvent begun = make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  VkCommandBuffer long_work = record([&](VkCommandBuffer commands) {
    vkCmdSetEvent(commands, begun, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT);
    for (std::uint32_t i = 1; i <= rounds; ++i)
      vkCmdFillBuffer(commands, cells.handle, 0, VK_WHOLE_SIZE, i);
  });
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .commandBufferCount = 1,
                          .pCommandBuffers = &long_work};
  check(vkQueueSubmit(other_queue, 1, &info, VK_NULL_HANDLE));
  while (vkGetEventStatus(device, begun) == VK_EVENT_RESET) continue;

  expect_refusal(VK_ERROR_DEVICE_LOST, "the device is lost", [&] {
    submit(spoilt);
    return vkDeviceWaitIdle(device);
  });
  EXPECT_EQ(cells.words.back(), rounds);
}

TEST_F(Misuse, AShaderThatCannotRunGivesNoPipeline) {
  Words code = spirv("add");
  expect_no_pipeline(code, storage_layout(1), "which the pipeline's layout lacks");
  code.resize(code.size() - 4);
  expect_no_pipeline(code, storage_layout(2), "SPIR-V word");
}

TEST_F(Misuse, MoreMemoryThanTheHostHasIsRefused) {
  const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, 1ULL << 50};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  expect_refusal(VK_ERROR_OUT_OF_DEVICE_MEMORY, "1125899906842624 bytes",
                 [&] { return vkAllocateMemory(device, &info, nullptr, &memory); });
}

TEST_F(Misuse, SizesPastALimitAreRefused) {
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, UINT32_MAX};
  const VkDescriptorSetLayoutCreateInfo array{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                              nullptr, 0, 1, &binding};
  VkDescriptorSetLayout set = VK_NULL_HANDLE;
  expect_refusal(VK_ERROR_OUT_OF_DEVICE_MEMORY, "over the limit of 1048576",
                 [&] { return vkCreateDescriptorSetLayout(device, &array, nullptr, &set); });

  const std::vector sets(9, storage_layout(1).set);
  const VkPipelineLayoutCreateInfo nine{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0,
                                        9, sets.data()};
  VkPipelineLayout whole = VK_NULL_HANDLE;
  expect_refusal(VK_ERROR_UNKNOWN, "8 can be bound",
                 [&] { return vkCreatePipelineLayout(device, &nine, nullptr, &whole); });

  const auto make_image = [&](std::uint32_t side) {
    const VkImageCreateInfo info{VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 nullptr,
                                 0,
                                 VK_IMAGE_TYPE_2D,
                                 VK_FORMAT_R32G32B32A32_SFLOAT,
                                 {side, side, 1},
                                 1,
                                 1,
                                 VK_SAMPLE_COUNT_1_BIT};
    VkImage image = VK_NULL_HANDLE;
    return vkCreateImage(device, &info, nullptr, &image);
  };
  expect_refusal(VK_ERROR_OUT_OF_DEVICE_MEMORY, "over the limit",
                 [&] { return make_image(16384); });
  expect_refusal(VK_ERROR_UNKNOWN, "no image has", [&] { return make_image(UINT32_MAX); });

  const VkDescriptorBindingFlags varies = VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT;
  const VkDescriptorSetLayoutBindingFlagsCreateInfo flags{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 1, &varies};
  const VkDescriptorSetVariableDescriptorCountAllocateInfo count{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1,
      &binding.descriptorCount};
  const Layout sixteen = layout({binding.descriptorType}, {16}, 0, &flags);
  testing::internal::CaptureStderr();
  EXPECT_THROW(allocate_set(sixteen, &count), std::runtime_error);
  EXPECT_THAT(testing::internal::GetCapturedStderr(), HasSubstr("over the 16"));
}

TEST_F(Misuse, OnlyEnabledExtensionsHaveEntryPoints) {
  EXPECT_NE(vkGetDeviceProcAddr(device, "vkCmdPushDescriptorSetKHR"), nullptr);
  EXPECT_EQ(vkGetDeviceProcAddr(device, "vkMapMemory2KHR"), nullptr);
  EXPECT_EQ(vkGetDeviceProcAddr(device, "vkEnumeratePhysicalDevices"), nullptr);
  EXPECT_EQ(vkGetDeviceProcAddr(device, "vkNothing"), nullptr);
}

TEST_F(Misuse, AQueueWaitsForAnEventThatTheHostSetsLate) {
  VkEvent go = make(vkCreateEvent, vkDestroyEvent, {VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
  VkFence done = make(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  const VkDependencyInfo nothing{VK_STRUCTURE_TYPE_DEPENDENCY_INFO};
  submit(record([&](VkCommandBuffer commands) { vkCmdWaitEvents2(commands, 1, &go, &nothing); }),
         done);
  EXPECT_EQ(vkWaitForFences(device, 1, &done, VK_TRUE, 20'000'000), VK_TIMEOUT);
  check(vkSetEvent(device, go));
  EXPECT_EQ(vkWaitForFences(device, 1, &done, VK_TRUE, UINT64_MAX), VK_SUCCESS);
}

// Not a misuse, but the validation layer's own threads would take the signal.
TEST_F(Misuse, TheDriversThreadsLeaveSignalsToTheApplication) {
  const Buffer cells = buffer(Words(1 << 20, 0));
  run([&](VkCommandBuffer commands) {
    vkCmdFillBuffer(commands, cells.handle, 0, VK_WHOLE_SIZE, 1);
  });

  sigset_t wanted;
  sigemptyset(&wanted);
  sigaddset(&wanted, SIGUSR1);
  pthread_sigmask(SIG_BLOCK, &wanted, nullptr);
  kill(getpid(), SIGUSR1);
  int taken = 0;
  sigwait(&wanted, &taken);
  pthread_sigmask(SIG_UNBLOCK, &wanted, nullptr);
  EXPECT_EQ(taken, SIGUSR1);
}

}  // namespace
}  // namespace wavekiln::test
