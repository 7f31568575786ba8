// The sizes of subgroup that are reported, and those that shaders get.
#include "driver/harness.h"

namespace wavekiln::test {
namespace {

class Subgroups : public Driver {
 protected:
  static constexpr std::uint32_t threads = 64;

  void SetUp() override {
    open();
    VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &usual};
    vkGetPhysicalDeviceProperties2(physical, &properties);
  }

  /// A `required` size of 0 is none.
  Words results(std::uint32_t required, VkPipelineShaderStageCreateFlags flags = 0) {
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo size{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr,
        required};
    const Layout of = storage_layout(1);
    VkComputePipelineCreateInfo info = pipeline_info(spirv("subgroups"), of);
    info.stage.flags = flags;
    if (required != 0) info.stage.pNext = &size;
    VkPipeline code = pipeline(info);
    const Buffer told = buffer(Words(std::size_t{6} * threads));
    VkDescriptorSet set = storage_set(of, {told.whole()});
    run([&](VkCommandBuffer commands) {
      bind(commands, code, of, set);
      vkCmdDispatch(commands, 1, 1, 1);
    });
    return told.contents();
  }

  static Words expected(std::uint32_t size) {
    Words words;
    for (std::uint32_t thread = 0; thread < threads; ++thread) {
      const std::uint32_t first = thread / size * size;
      const std::uint32_t last = first + size - 1;
      words.insert(words.end(), {size, threads / size, thread / size, (first + last) * size / 2,
                                 0xaaaaaaaaU >> (32 - size), first + last - thread});
    }
    return words;
  }

  VkPhysicalDeviceSubgroupSizeControlProperties range{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceSubgroupProperties usual{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES,
                                           &range};
};

TEST_F(Subgroups, HaveTheReportedSizeWhichCommonDevicesShare) {
  EXPECT_THAT(usual.subgroupSize, testing::AnyOf(8U, 32U));
  EXPECT_EQ(results(0), expected(usual.subgroupSize));
}

TEST_F(Subgroups, HaveAnySizeOnOfferThatIsRequired) {
  ASSERT_LT(range.minSubgroupSize, range.maxSubgroupSize);
  for (std::uint32_t size = range.minSubgroupSize; size <= range.maxSubgroupSize; size *= 2) {
    EXPECT_EQ(results(size, VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT),
              expected(size));
  }
}

TEST_F(Subgroups, ThatMayVaryStayWithinTheRange) {
  const Words told = results(0, VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT);
  ASSERT_GE(told[0], range.minSubgroupSize);
  ASSERT_LE(told[0], range.maxSubgroupSize);
  EXPECT_EQ(told, expected(told[0]));
}

class ReconvergingSubgroups : public Subgroups {
 protected:
  ReconvergingSubgroups() {
    device_extensions.push_back(VK_KHR_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_EXTENSION_NAME);
    device_features = &feature_;
  }

 private:
  VkPhysicalDeviceShaderSubgroupUniformControlFlowFeaturesKHR feature_{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SUBGROUP_UNIFORM_CONTROL_FLOW_FEATURES_KHR};
};

TEST_F(ReconvergingSubgroups, MeetAfterEachConstructWhileOtherSubgroupsHaveLeft) {
  const Buffer told = buffer(Words(std::size_t{2} * threads));
  dispatch("reconverging", {told.whole()});
  const std::uint32_t size = usual.subgroupSize;
  Words wanted;
  for (std::uint32_t thread = 0; thread < threads; ++thread) {
    const std::uint32_t lane = thread % size;
    const std::uint32_t trips = std::min(lane, 7U) + 1 - lane % 3;
    const std::uint32_t cases = (lane % 4 == 0 ? 10 : 0) + (lane % 4 < 2 ? 100 : 0);
    const bool runs = thread / size % 2 == 0;
    wanted.insert(wanted.end(), {runs ? 3 * size : 0, runs ? trips + cases + lane % 5 * 1000 : 0});
  }
  EXPECT_EQ(told.contents(), wanted);
}

class MisuseOfSubgroups : public Subgroups {};

TEST_F(MisuseOfSubgroups, ASizeThatIsNotOnOfferIsRefused) {
  for (const std::uint32_t size : {2U, 12U, 64U}) {
    testing::internal::CaptureStderr();
    EXPECT_ANY_THROW(results(size));
    EXPECT_THAT(testing::internal::GetCapturedStderr(),
                testing::HasSubstr("a subgroup of " + std::to_string(size) + " is required"));
  }
}

}  // namespace
}  // namespace wavekiln::test
