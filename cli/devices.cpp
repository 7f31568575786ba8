// `wavekiln devices`
#include <wavekiln/device_info.h>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/features.h"
#include "cli/json.h"

namespace wavekiln::cli {
namespace {

std::vector<std::string_view> lacks(const Capabilities& may) {
  std::vector<std::string_view> names;
  if (!may.barriers) names.emplace_back("barriers");
  if (!may.atomics) names.emplace_back("atomics");
  if (may.atomics && !may.wide_atomics) names.emplace_back("64-bit atomics");
  if (!may.scattered_writes) names.emplace_back("scattered writes");
  if (!may.reports) names.emplace_back("reports");
  return names;
}

std::string entry_for(const DeviceInfo& device, const Platform& platform) {
  std::vector<std::string> facts{std::string(to_string(device.kind)), device.vendor, device.family,
                                 device.architecture, device.driver};
  std::erase(facts, "");
  std::vector<std::string> sizes{"memory: " + describe_bytes(device.memory_bytes)};
  if (device.compute_units != 0) sizes.push_back(text("compute units: {}", device.compute_units));
  if (device.subgroup_size != 0) {
    sizes.push_back(text("subgroup: {}{}", device.subgroup_size,
                         device.emulates_subgroups ? " (emulated)" : ""));
  }

  std::vector<std::string> lines{
      device.name, join(facts, ", "), join(sizes, ", "),
      "types: " + join(device.types, " ", [](DType type) { return to_string(type); })};
  if (const auto features = feature_names(device.features); !features.empty()) {
    lines.push_back("in hardware: " + join(features, " "));
  }
  if (const auto lacking = lacks(device.capabilities); !lacking.empty()) {
    lines.push_back("without: " + join(lacking, ", "));
  }
  for (const DeviceInfo& other : platform.devices) {
    if (other.id != device.id && other.is_same_card(device)) {
      lines.push_back("the same card as " + other.id);
    }
  }
  return text("  {:<13}{}\n", device.id, join(lines, text("\n{:15}", "")));
}

std::string report_on(const Platform& platform) {
  std::string report = "Devices, best first:\n";
  for (const DeviceInfo& device : platform.devices) report += entry_for(device, platform);
  if (!platform.unavailable.empty()) report += "\nUnavailable:\n";
  for (const UnavailableBackend& missing : platform.unavailable) {
    report += text("  {:<13}{}\n", missing.backend, missing.reason);
  }
  const AccelerationPlan plan = plan_acceleration(platform);
  return report + text("\nHost: {} {}, {}\nTier: {}\nPlan: {}, {}{}\n", platform.host.cores,
                       platform.host.cores == 1 ? "core" : "cores",
                       describe_bytes(platform.host.memory_bytes), to_string(platform.tier),
                       plan.label, to_string(plan.element_type),
                       plan.flash_attention ? ", flash attention" : "");
}

}  // namespace

void list_devices(bool json) {
  const Platform platform = detect_platform();
  print(json ? to_json(platform) : report_on(platform));
}

}  // namespace wavekiln::cli
