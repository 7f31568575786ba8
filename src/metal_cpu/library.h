// From source to a compute pipeline: compile options, libraries, functions and descriptors.
#pragma once

#include <memory>

#include "metal_cpu/device.h"
#include "metal_cpu/translate.h"

namespace wavekiln::metal_cpu {

struct Pipeline : Object {
  Ref<Device> device;
  std::shared_ptr<lockstep::Program> program;
  Kernel kernel;
  UInt max_threads = 0;
  UInt threadgroup_bytes = 0;  ///< Of the variables that the kernel declares.
};

/// Also adds the device's methods that make them.
void define_libraries(Definition& device);

}  // namespace wavekiln::metal_cpu
