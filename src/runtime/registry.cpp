// The table of back ends, and detection over it.
#include "runtime/registry.h"

#include <algorithm>
#include <array>

#include "backends/backends.h"
#include "runtime/fork.h"
#include "support/error.h"
#include "support/log.h"
#include "tile/generic/lower.h"

namespace wavekiln {
namespace runtime {
namespace {

// The build defines each macro as the entry point, or as nullptr.
constexpr auto entries = std::to_array<BackendEntry>({
    {"cuda", WAVEKILN_ENTRY_CUDA, "CUDA", "cuda", /*has_textures=*/true},
    {"hip", WAVEKILN_ENTRY_HIP, "HIP", "hip"},
    {"metal", WAVEKILN_ENTRY_METAL, "Metal", "msl"},
    {"vulkan", WAVEKILN_ENTRY_VULKAN, "Vulkan", "spirv", /*has_textures=*/true},
    {"webgpu", WAVEKILN_ENTRY_WEBGPU, "WebGPU", "wgsl"},
    {"tpu", WAVEKILN_ENTRY_TPU, "PJRT", "stablehlo"},
    {"cpu", WAVEKILN_ENTRY_CPU, "", "", /*has_textures=*/false, /*has_driver=*/false},
    {"opengl", WAVEKILN_ENTRY_OPENGL, "OpenGL", "glsl"},
    {"opengles", WAVEKILN_ENTRY_OPENGLES, "OpenGL ES", "essl"},
    {"webgl2", WAVEKILN_ENTRY_WEBGL2, "WebGL2", ""},
    {"fpga", WAVEKILN_ENTRY_FPGA, "", "verilog"},
    {interpreter_name, backends::simulated, "", "ir", /*has_textures=*/true, /*has_driver=*/false},
});

}  // namespace

std::span<const BackendEntry> backend_entries() { return entries; }

const BackendEntry& find_backend(std::string_view name) {
  const auto entry = std::ranges::find(entries, name, &BackendEntry::name);
  if (entry == entries.end()) {
    fail(ErrorCode::invalid_argument, "\"{}\" is no back end; the back ends are {}", name,
         join(entries, ", ", [](const BackendEntry& known) { return known.name; }));
  }
  return *entry;
}

hal::Backend& require_backend(const BackendEntry& entry) {
  if (entry.instance == nullptr) {
    fail(
        ErrorCode::unavailable,
        "it was left out of this build; configure with -DWAVEKILN_BACKENDS={} to see what it needs",
        entry.name);
  }
  return entry.instance();
}

std::vector<ListedDevice> list_devices(const BackendEntry& entry) {
  if (is_driver_inherited(entry.name)) fail(ErrorCode::unavailable, "{}", inherited_driver_reason);
  hal::Backend& backend = require_backend(entry);
  std::vector<ListedDevice> devices;
  for (DeviceInfo& info : backend.list_devices()) {
    info.backend = entry.name;
    info.id = text("{}:{}", entry.name, backend.number_of(devices.size()));
    // The host must be able to hold a download. That tells where `size_t` has 32 bits.
    info.max_buffer_bytes = std::min<std::uint64_t>(info.max_buffer_bytes, PTRDIFF_MAX);
    devices.push_back({&backend, devices.size(), std::move(info)});
  }
  if (entry.has_driver) note_driver_started(entry.name);
  std::ranges::stable_sort(devices, {},
                           [](const ListedDevice& device) { return device.info.kind; });
  return devices;
}

std::optional<ListedDevice> DeviceWalk::next() {
  for (; hardware_.empty() && !unasked_.empty(); unasked_ = unasked_.subspan(1)) {
    const BackendEntry& entry = unasked_.front();
    try {
      for (ListedDevice& device : list_devices(entry)) {
        if (is_used_only_by_name(device.info)) continue;
        (is_hardware(device.info) ? hardware_ : last_resorts_).push_back(std::move(device));
      }
    } catch (const Error& error) {
      log_line(LogLevel::info, "not using {}: {}", entry.name, error.what());
    }
  }
  std::deque<ListedDevice>& devices = hardware_.empty() ? last_resorts_ : hardware_;
  if (devices.empty()) return std::nullopt;
  ListedDevice device = std::move(devices.front());
  devices.pop_front();
  return device;
}

}  // namespace runtime

MmaSchedule mma_schedule(const DeviceInfo& device, DType type, const MmaProblem& problem) {
  hal::Backend& backend = runtime::require_backend(runtime::find_backend(device.backend));
  const std::optional<MmaSchedule> own = backend.mma_schedule(device, type, problem);
  return own ? *own : tile::generic_mma_schedule(device, type, problem);
}

}  // namespace wavekiln
