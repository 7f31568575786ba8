// The entry point of each back end. One that was not built has no definition.
#pragma once

#include "hal/backend.h"

namespace wavekiln::backends {

hal::Backend& cuda();
hal::Backend& hip();
hal::Backend& metal();
hal::Backend& vulkan();
hal::Backend& webgpu();
hal::Backend& tpu();
hal::Backend& cpu();
hal::Backend& opengl();
hal::Backend& opengles();
hal::Backend& webgl2();
hal::Backend& fpga();
hal::Backend& simulated();

}  // namespace wavekiln::backends
