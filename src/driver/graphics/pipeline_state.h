// Reads the fixed-function state of a graphics pipeline.
#pragma once

#include "driver/graphics/draw_state.h"

namespace wavekiln::driver {

struct PipelineState {
  /// Follows no pointer that Vulkan says is ignored.
  explicit PipelineState(const VkGraphicsPipelineCreateInfo& info);

  DrawState fixed;
  std::vector<VkDynamicState> dynamic;
};

}  // namespace wavekiln::driver
