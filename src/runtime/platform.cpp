// Describes the machine: every back end's devices or its reason for having none, and a tier.
#include "runtime/platform.h"

#include <algorithm>
#include <array>

#include "runtime/registry.h"
#include "support/format.h"
#include "support/host.h"

namespace wavekiln {

Tier runtime::tier_of(const DeviceInfo& best, const HostInfo& host) {
  // Firmware, the kernel and an integrated GPU keep up to a tenth of the memory that was fitted.
  const auto has = [&](std::uint64_t gigabytes, std::uint32_t cores) {
    return host.memory_bytes >= (gigabytes << 30) / 10 * 9 && host.cores >= cores;
  };
  if (best.kind >= DeviceKind::cpu) return has(16, 8) ? Tier::medium : Tier::low;
  if (best.backend == "cuda" || best.backend == "hip" || best.backend == "metal") {
    return has(16, 8) ? Tier::ultra : Tier::high;
  }
  return has(12, 6) ? Tier::high : Tier::medium;
}

void runtime::identify_by_name(std::vector<DeviceInfo>& devices) {
  for (DeviceInfo& device : devices) {
    if (!device.is_gpu() || !device.uuid.empty()) continue;
    const auto card = std::ranges::find_if(devices, [&](const DeviceInfo& other) {
      return other.name == device.name && !other.uuid.empty();
    });
    if (card == devices.end()) continue;
    const auto is_another = [&](const DeviceInfo& other) {
      if (&other == &device || other.name != device.name) return false;
      return other.backend == device.backend || (!other.uuid.empty() && !other.is_same_card(*card));
    };
    if (std::ranges::any_of(devices, is_another)) continue;
    device.uuid = card->uuid;
    device.memory_bytes = std::max(device.memory_bytes, card->memory_bytes);
  }
}

Platform detect_platform() {
  Platform platform{.host = host_info()};
  for (const runtime::BackendEntry& entry : runtime::backend_entries()) {
    try {
      for (auto& device : runtime::list_devices(entry)) {
        platform.devices.push_back(std::move(device.info));
      }
    } catch (const Error& error) {
      platform.unavailable.push_back({std::string(entry.name), error.what()});
    }
  }
  runtime::identify_by_name(platform.devices);
  std::ranges::stable_sort(platform.devices, {}, [](const DeviceInfo& info) {
    return runtime::is_hardware(info) ? DeviceKind::cpu : info.kind;
  });
  platform.tier = runtime::tier_of(platform.devices.front(), platform.host);
  return platform;
}

std::string describe(const Platform& platform) {
  std::vector<std::string> parts;
  const std::vector<DeviceInfo>& all = platform.devices;
  for (auto device = all.begin(); device != all.end(); ++device) {
    const auto is_twin = [&](const DeviceInfo& other) { return device->is_same_card(other); };
    if (device->kind == DeviceKind::simulator || std::any_of(all.begin(), device, is_twin))
      continue;
    std::string ids = device->id;
    for (const DeviceInfo& later : std::span(device + 1, all.end())) {
      if (is_twin(later)) ids += ", " + later.id;
    }
    parts.push_back(text("{} ({})", device->name, ids));
  }
  const auto [cores, memory] = platform.host;
  parts.push_back(text("{} core{}, {:.1f} GiB, tier {}", cores, cores == 1 ? "" : "s",
                       static_cast<double>(memory) / (1 << 30), to_string(platform.tier)));
  return join(parts, "; ");
}

std::string_view to_string(DeviceKind kind) noexcept {
  constexpr auto names = std::to_array<std::string_view>(
      {"discrete GPU", "integrated GPU", "CPU", "software", "simulator"});
  return names[static_cast<std::size_t>(kind)];
}

std::string_view to_string(Tier tier) noexcept {
  constexpr auto names = std::to_array<std::string_view>({"low", "medium", "high", "ultra"});
  return names[static_cast<std::size_t>(tier)];
}

}  // namespace wavekiln
