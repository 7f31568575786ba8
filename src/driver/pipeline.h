// A compute pipeline.
#pragma once

#include "driver/program.h"

namespace wavekiln::driver {

class Device;

class Pipeline : public Object {
 public:
  Pipeline(const Device& device, const VkComputePipelineCreateInfo& info, native::CodeStore* cache);

  /// Several queues may call it at once.
  void dispatch(Execution& run, const Grid& grid);

 private:
  ShaderSource source_;
  Program program_;
  std::optional<Checker> checker_;
};
WK_HANDLE(VkPipeline, Pipeline);

}  // namespace wavekiln::driver
