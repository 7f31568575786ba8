// Programs size their tiles by `subgroupSize`, and are tested with the sizes that common devices
// report: 8, 32 and 64. Where a register has 4 or 16 lanes, the usual subgroup is therefore two.
#include "driver/subgroups.h"

#include <algorithm>
#include <bit>

#include "driver/call.h"
#include "native/runner.h"

namespace wavekiln::driver {

SubgroupSizes subgroup_sizes() {
  const std::uint32_t lanes = native::host_target().lanes();
  return {.least = std::min(lanes, 8U), .usual = lanes <= 8 ? 8U : 32U, .most = 2 * lanes};
}

std::uint32_t subgroup_size_for(const VkPipelineShaderStageCreateInfo& stage) {
  const SubgroupSizes sizes = subgroup_sizes();
  const auto* required = find_in<VkPipelineShaderStageRequiredSubgroupSizeCreateInfo>(
      stage.pNext, VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO);
  if (required == nullptr) {
    // SPIR-V 1.6 allows any size too, but there programs seldom mean to.
    const bool ours_to_choose =
        (stage.flags & VK_PIPELINE_SHADER_STAGE_CREATE_ALLOW_VARYING_SUBGROUP_SIZE_BIT) != 0;
    return ours_to_choose ? native::host_target().lanes() : sizes.usual;
  }
  const std::uint32_t size = required->requiredSubgroupSize;
  if (!std::has_single_bit(size) || size < sizes.least || size > sizes.most) {
    refuse(VK_ERROR_UNKNOWN,
           "a subgroup of {} is required, but the sizes are the powers of two from {} to {}", size,
           sizes.least, sizes.most);
  }
  return size;
}

}  // namespace wavekiln::driver
