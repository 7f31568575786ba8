// Which devices may be chosen unasked, and in what order. The command shares these rules.
#pragma once

#include <wavekiln/device_info.h>

namespace wavekiln::runtime {

/// The back end that every build has.
inline constexpr std::string_view interpreter_name = "simulated";

/// Software adapters and simulators come after all hardware, whatever their back end.
inline bool is_hardware(const DeviceInfo& info) { return info.kind < DeviceKind::software; }

/// Whether it checks, prints and fails by itself. Other simulators run kernels as hardware does.
inline bool is_interpreter(const DeviceInfo& info) {
  return info.kind == DeviceKind::simulator && info.backend == interpreter_name;
}

/// So are `fpga` and the stand-ins for vendors' libraries.
inline bool is_used_only_by_name(const DeviceInfo& info) {
  return info.kind == DeviceKind::simulator && !is_interpreter(info);
}

}  // namespace wavekiln::runtime
