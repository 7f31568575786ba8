// The simulator, stating the limits of a device that can do less.
#pragma once

#include "runtime/device_state.h"
#include "runtime/registry.h"

namespace wavekiln::test {

/// `small` has the least that WebGPU and OpenGL ES promise. `lone` has threads that cannot work
/// together, as WebGL2 has, though nothing checks where they write.
inline Device limited_simulator(std::string_view name) {
  runtime::ListedDevice listed = runtime::list_devices(runtime::find_backend("simulated"))[0];
  DeviceInfo& info = listed.info;
  info.id = name;
  std::erase(info.types, DType::f64);
  info.max_group_threads = 128;
  info.max_group_size = {128, 128, 64};
  if (name == "small") {
    info.max_shared_bytes = 16 << 10;
    info.emulates_subgroups = true;
    info.capabilities.max_buffers = 8;
  } else if (name == "lone") {
    info.max_shared_bytes = 0;
    info.subgroup_size = 0;
    info.capabilities = {.barriers = false,
                         .atomics = false,
                         .wide_atomics = false,
                         .scattered_writes = false,
                         .reports = false,
                         .max_buffers = 8};
  } else {
    throw Error(ErrorCode::invalid_argument, "the limits are small and lone");
  }
  return Device(
      std::make_shared<detail::DeviceState>(info, listed.backend->open(listed.index, info)));
}

}  // namespace wavekiln::test
