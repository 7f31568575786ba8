// What a device tells of itself beyond what the back end uses.
#pragma once

#include "backends/vulkan/adapter.h"

namespace wavekiln::vulkan {

/// `adapter` has its kind and its chosen features already.
DeviceFeatures hardware_features(const Instance& instance, const Adapter& adapter,
                                 const std::vector<VkExtensionProperties>& offered);

}  // namespace wavekiln::vulkan
