// What a context allows a compute shader.
#pragma once

#include <wavekiln/device_info.h>

#include "emit/glsl/compute.h"
#include "gl/context.h"

namespace wavekiln::gl_compute {

struct Limits {
  emit::GlslTarget shader;
  ir::Size3 max_groups{65535, 65535, 65535};  ///< Of one dispatch.
  ir::Size3 max_group_size{1024, 1024, 64};
  std::uint32_t max_group_threads = 1024;
  std::uint64_t max_block_bytes = std::uint64_t{1} << 30;
  std::uint64_t alignment = 256;      ///< Of a binding's offset, and enough for the widest access.
  std::uint32_t multiprocessors = 0;  ///< 0 if the driver does not say.
};

/// Runs as the context's work.
Limits query_limits(const gl::Context& context);
/// Those that code is generated for without a device.
Limits typical_limits(gl::Api api);

/// Fills in what follows from the limits. `info` has its kind and its memory.
void state_limits(DeviceInfo& info, const Limits& limits);

}  // namespace wavekiln::gl_compute
