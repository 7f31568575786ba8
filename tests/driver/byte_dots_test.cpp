// Dot products of packed bytes, in vectors of each width.
#include <array>
#include <random>

#include "driver/harness.h"

namespace wavekiln::test {
namespace {

using Bytes = std::array<int, 4>;

Bytes bytes_of(std::uint32_t word, bool is_signed) {
  Bytes bytes{};
  for (int& byte : bytes) {
    byte = static_cast<int>(word % 256) - (is_signed && word % 256 >= 128 ? 256 : 0);
    word /= 256;
  }
  return bytes;
}

std::uint32_t dot(const Bytes& a, const Bytes& b) {
  return static_cast<std::uint32_t>(a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3]);
}

class ByteDots : public Driver {};

TEST_F(ByteDots, KeepEachFactorsSignInSubgroupsOfEverySize) {
  Words pairs{0x80808080, 0x80808080, 0xFFFFFFFF, 0xFFFFFFFF, 0x80808080, 0xFFFFFFFF};
  std::mt19937 random(1);
  while (pairs.size() < 128) pairs.push_back(static_cast<std::uint32_t>(random()));
  Words expected;
  for (std::size_t t = 0; t < 64; ++t) {
    const std::uint32_t a = pairs[2 * t];
    const std::uint32_t b = pairs[2 * t + 1];
    const Bytes x = bytes_of(a, true);
    const Bytes y = bytes_of(b, false);
    const Bytes z = bytes_of(a, false);
    expected.insert(
        expected.end(),
        {dot(x, bytes_of(b, true)), dot(z, y), dot(x, y),
         dot(bytes_of(a & 0x7F7F7F7F, true), bytes_of(b, true)),
         dot(x, bytes_of(b & 0x8F7F7F7F, true)), static_cast<std::uint32_t>(t) + dot(x, y),
         dot(z, y), dot({x[1], x[0], x[2], x[3]}, y), dot({x[0], x[1], z[2], x[3]}, y)});
  }
  VkPhysicalDeviceSubgroupSizeControlProperties range{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &range};
  vkGetPhysicalDeviceProperties2(physical, &properties);
  const Layout of = storage_layout(2);
  for (std::uint32_t size = range.minSubgroupSize; size <= range.maxSubgroupSize; size *= 2) {
    const VkPipelineShaderStageRequiredSubgroupSizeCreateInfo required{
        VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO, nullptr, size};
    VkComputePipelineCreateInfo info = pipeline_info(spirv("byte_dots"), of);
    info.stage.pNext = &required;
    VkPipeline code = pipeline(info);
    const Buffer results = buffer(Words(expected.size()));
    VkDescriptorSet set = storage_set(of, {buffer(pairs).whole(), results.whole()});
    run([&](VkCommandBuffer commands) {
      bind(commands, code, of, set);
      vkCmdDispatch(commands, 1, 1, 1);
    });
    EXPECT_EQ(results.contents(), expected) << "in subgroups of " << size;
  }
}

}  // namespace
}  // namespace wavekiln::test
