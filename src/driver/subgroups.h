// The sizes of subgroup that the driver offers. A subgroup is one vector of threads, which may take
// half a register or two.
#pragma once

#include <vulkan/vulkan_core.h>

#include <cstdint>

namespace wavekiln::driver {

struct SubgroupSizes {
  std::uint32_t least;
  std::uint32_t usual;  ///< Vulkan's `subgroupSize`.
  std::uint32_t most;
};

SubgroupSizes subgroup_sizes();

/// Of a compute stage. Refuses a required size that is not on offer.
std::uint32_t subgroup_size_for(const VkPipelineShaderStageCreateInfo& stage);

}  // namespace wavekiln::driver
