// Which devices have atomics of 64 bits.
#pragma once

#include <wavekiln/device_info.h>

namespace wavekiln::test {

/// GLSL and WGSL have none.
inline bool has_wide_atomics(const DeviceInfo& device) {
  return device.backend != "webgpu" && !device.backend.starts_with("opengl");
}

}  // namespace wavekiln::test
