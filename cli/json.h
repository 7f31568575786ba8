// What `--json` and `--describe` write.
#pragma once

#include <wavekiln/device_info.h>
#include <wavekiln/spirv.h>

#include <string>
#include <vector>

#include "cli/outcome.h"
#include "cli/report.h"

namespace wavekiln::cli {

std::string to_json(const Platform& platform);
std::string to_json(const DeviceInfo& device, const std::vector<Outcome>& outcomes);
std::string to_json(const experimental::GeneratedSpirv& generated);
std::string to_json(const Report& report);
/// On one line, and without the `uuid`, which would tell whose card it is.
std::string to_anonymous_json(const DeviceInfo& device);

}  // namespace wavekiln::cli
