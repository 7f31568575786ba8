// What AMD's GPUs are and can do, by the names that LLVM gives them. HIP does not say.
#pragma once

#include <wavekiln/device_info.h>

#include <optional>

namespace wavekiln::hip {

/// A typical GPU of an architecture such as "gfx90a"; nothing if that is no such name.
std::optional<DeviceInfo> typical_device(std::string_view architecture);

}  // namespace wavekiln::hip
