// What compute and graphics pipelines have in common.
#pragma once

#include "driver/execution.h"
#include "support/processor.h"

namespace wavekiln::driver {

class Pipeline : public Object {
 public:
  virtual ~Pipeline() = default;
  virtual void bind(Execution& run) = 0;
};
WK_HANDLE(VkPipeline, Pipeline);

/// Fills in any feedback that a create info's chain asks for.
void give_feedback(const void* chain, std::chrono::nanoseconds taken);

/// `make` gives a `unique_ptr` to the pipeline for one of the `infos`.
template <class Info, class Make>
VkResult create_pipelines(const char* command, std::span<const Info> infos, VkPipeline* pipelines,
                          const Make& make) {
  const DefaultFloatMode mode;
  const auto create_one = [&](const Info& info, VkPipeline& pipeline) {
    // Even code that is in a cache is found only by reading and optimising the shader.
    if ((info.flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) != 0)
      return VK_PIPELINE_COMPILE_REQUIRED;
    try {
      const auto start = std::chrono::steady_clock::now();
      pipeline = handle_of<VkPipeline>(*make(info).release());
      give_feedback(info.pNext, std::chrono::steady_clock::now() - start);
      return VK_SUCCESS;
    } catch (...) {
      return failed(command);
    }
  };
  std::fill_n(pipelines, infos.size(), VK_NULL_HANDLE);
  VkResult worst = VK_SUCCESS;
  for (const Info& info : infos) {
    const VkResult result = create_one(info, *pipelines++);
    if (result == VK_SUCCESS) continue;
    if (worst >= VK_SUCCESS) worst = result;
    if ((info.flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0) break;
  }
  return worst;
}

}  // namespace wavekiln::driver
