// Buffer device addresses, variable pointers and cooperative matrices, as an application uses them.
#include <array>
#include <bit>

#include "driver/harness.h"
#include "scratch.h"

namespace wavekiln::test {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Addresses : public Driver {
 protected:
  VkDeviceAddress address_of(const Buffer& of) {
    const VkBufferDeviceAddressInfo info{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr,
                                         of.handle};
    return vkGetBufferDeviceAddress(device, &info);
  }

  /// Adds four words at `from` and four addends to those at `to`. Gives what the driver said.
  std::string add(VkDeviceAddress from, const Buffer& addends, VkDeviceAddress to) {
    const auto words = std::bit_cast<std::array<std::uint32_t, 4>>(std::array{from, to});
    const Buffer table = buffer({words.begin(), words.end()});
    testing::internal::CaptureStderr();
    dispatch("by_address", {table.whole(), addends.whole()});
    return testing::internal::GetCapturedStderr();
  }
};

TEST_F(Addresses, ReachBuffersThatAreNotBoundWhileBoundOnesStayRobust) {
  const Buffer from = buffer({1, 2, 3, 4, 5});
  const Buffer to = buffer({10, 20, 30, 40, 50});
  add(address_of(from) + 4, buffer({100, 200}), address_of(to));
  EXPECT_THAT(to.contents(), ElementsAre(112, 223, 34, 45, 50));
}

class CheckedAddresses : public Addresses {
  ScopedVariable checks_{"WAVEKILN_CHECK", "1"};
};

TEST_F(CheckedAddresses, ThatAreSoundAreWrittenOnce) {
  const Buffer both = buffer({1, 2, 3, 4, 10, 20, 30, 40});
  EXPECT_EQ(add(address_of(both), both, address_of(both) + 16), "");
  EXPECT_THAT(both.contents(), ElementsAre(1, 2, 3, 4, 12, 24, 36, 48));
}

// The stray word is still inside the buffer's memory, which is rounded up.
TEST_F(CheckedAddresses, PastTheEndOfABufferAreReported) {
  EXPECT_THAT(add(address_of(buffer({1, 2, 3})), buffer(Words(4)), address_of(buffer(Words(4)))),
              AllOf(HasSubstr("by_address.comp:10"), HasSubstr("no buffer has 4 bytes")));
}

TEST_F(CheckedAddresses, RaceWithTheSameBufferAsADescriptor) {
  const Buffer both = buffer(Words(5));
  EXPECT_THAT(add(address_of(buffer(Words(4))), both, address_of(both) + 4),
              AllOf(HasSubstr("data race"), HasSubstr("addends"), HasSubstr("by address")));
}

class ShaderFeatures : public Driver {};

TEST_F(ShaderFeatures, AVariablePointerLeadsIntoEitherBuffer) {
  const Buffer results = buffer(Words(64));
  dispatch("variable_pointers",
           {buffer(Words(8, 1)).whole(), buffer(Words(8, 20)).whole(), results.whole()});
  EXPECT_THAT(Words(&results.words[0], &results.words[2]), ElementsAre(61, 1));
  EXPECT_THAT(Words(&results.words[8], &results.words[10]), ElementsAre(61, 20));
}

TEST_F(ShaderFeatures, EachListedShapeOfFloatMatricesIsMultiplied) {
  const auto list = reinterpret_cast<PFN_vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR>(
      vkGetInstanceProcAddr(instance, "vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR"));
  std::uint32_t count = 0;
  check(list(physical, &count, nullptr));
  std::vector<VkCooperativeMatrixPropertiesKHR> shapes(
      count, {VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  check(list(physical, &count, shapes.data()));
  std::erase_if(shapes, [](const auto& it) { return it.AType != VK_COMPONENT_TYPE_FLOAT32_KHR; });
  ASSERT_FALSE(shapes.empty());
  VkPhysicalDeviceSubgroupProperties subgroups{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2,
                                         &subgroups};
  vkGetPhysicalDeviceProperties2(physical, &properties);

  for (const VkCooperativeMatrixPropertiesKHR& shape : shapes) {
    const std::size_t m = shape.MSize;
    const std::size_t n = shape.NSize;
    const std::size_t k = shape.KSize;
    const auto factor = [](std::size_t i) { return static_cast<float>(i * 7 % 11); };
    Words factors;
    for (std::size_t i = 0; i < (m + n) * k; ++i)
      factors.push_back(std::bit_cast<std::uint32_t>(factor(i)));
    Words expected;
    for (std::size_t i = 0; i < m * n; ++i) {
      float sum = 0;
      for (std::size_t j = 0; j < k; ++j)
        sum += factor(i / n * k + j) * factor(m * k + j * n + i % n);
      expected.push_back(std::bit_cast<std::uint32_t>(sum));
    }
    const Words sizes{subgroups.subgroupSize, shape.MSize, shape.NSize, shape.KSize};
    const std::vector<VkSpecializationMapEntry> entries{
        {0, 0, 4}, {1, 4, 4}, {2, 8, 4}, {3, 12, 4}};
    const VkSpecializationInfo constants{4, entries.data(), 16, sizes.data()};
    const Layout of = storage_layout(2);
    VkComputePipelineCreateInfo info = pipeline_info(spirv("matrices"), of);
    info.stage.pSpecializationInfo = &constants;
    VkPipeline code = pipeline(info);
    const Buffer product = buffer(Words(m * n));
    VkDescriptorSet set = storage_set(of, {buffer(factors).whole(), product.whole()});
    run([&](VkCommandBuffer commands) {
      bind(commands, code, of, set);
      vkCmdDispatch(commands, 1, 1, 1);
    });
    EXPECT_EQ(product.contents(), expected);
  }
}

}  // namespace
}  // namespace wavekiln::test
