// OpenGL has no query for a device's kind or memory, so names and extensions must tell.
#include "gl/backend.h"

#include <algorithm>
#include <array>

#include "hal/uuid.h"
#include "support/error.h"
#include "support/host.h"
#include "support/log.h"

namespace wavekiln::gl {
namespace {

constexpr GLenum device_uuid = 0x9597;           // GL_EXT_memory_object
constexpr GLenum dedicated_memory_kib = 0x9047;  // GL_NVX_gpu_memory_info

bool is_named(const Driver& driver, std::initializer_list<std::string_view> words) {
  return std::ranges::any_of(words, [&](std::string_view word) {
    return driver.renderer.find(word) != std::string::npos;
  });
}

DeviceKind kind_of(const Driver& driver) {
  if (is_software(driver)) return DeviceKind::software;
  const bool card = driver.vendor.starts_with("NVIDIA") ||
                    is_named(driver, {"NVIDIA", "Radeon RX", "Radeon Pro", "Radeon PRO", "Arc("});
  return card && !is_named(driver, {"Tegra"}) ? DeviceKind::discrete_gpu
                                              : DeviceKind::integrated_gpu;
}

DeviceInfo identify(const Context& context) {
  const Driver& driver = context.driver();
  DeviceInfo info;
  // NVIDIA appends the bus and the host's instruction set: "NVIDIA H200/PCIe/SSE2".
  info.name = driver.renderer.substr(0, driver.renderer.find("/PCI"));
  info.architecture = to_string(driver.api, driver.version);
  info.kind = kind_of(driver);
  info.vendor = driver.vendor.starts_with("NVIDIA") ? "NVIDIA" : driver.vendor;
  info.driver = driver.release;
  if (!info.is_gpu()) info.compute_units = host_info().cores;
  if (info.is_gpu() && driver.has("GL_NVX_gpu_memory_info")) {
    info.memory_bytes = 1024 * static_cast<std::uint64_t>(context.integer(dedicated_memory_kib));
  }
  if (info.memory_bytes == 0) info.memory_bytes = host_info().memory_bytes;
  if (const auto get = context.functions().GetUnsignedBytei_v; get != nullptr && info.is_gpu()) {
    std::array<std::uint8_t, 16> uuid{};
    get(device_uuid, 0, uuid.data());
    info.uuid = hal::uuid_text(uuid);
  }
  return info;
}

/// Mesa answers with its software renderer for each card that it has no driver for.
bool is_same_device(const DeviceInfo& a, const DeviceInfo& b) {
  return a.is_same_card(b) || (!a.is_gpu() && a.name == b.name);
}

}  // namespace

bool is_software(const Driver& driver) {
  return is_named(driver, {"llvmpipe", "softpipe", "SwiftShader", "Microsoft Basic Render"});
}

const std::vector<Backend::Listed>& Backend::listed() {
  const std::scoped_lock lock(mutex_);
  if (!listed_.empty()) return listed_;
  std::set<std::string> reasons;
  for (Adapter& adapter : find_adapters()) {
    try {
      const std::unique_ptr<Context> context = adapter(api_, version_);
      DeviceInfo info;
      context->run([&] {
        info = identify(*context);
        describe(*context, info);
      });
      const auto same = [&](const Listed& other) { return is_same_device(other.info, info); };
      if (std::ranges::none_of(listed_, same)) {
        listed_.push_back({std::move(adapter), std::move(info)});
      }
    } catch (const Error& error) {
      log_line(LogLevel::debug, "passing over a device: {}", error.what());
      reasons.insert(error.what());
    }
  }
  if (listed_.empty()) {
    fail(ErrorCode::unavailable, "no device offers {} ({}); install or update the GPU's driver",
         to_string(api_, version_), join(reasons, "; "));
  }
  return listed_;
}

std::vector<DeviceInfo> Backend::list_devices() {
  std::vector<DeviceInfo> devices;
  for (const Listed& device : listed()) devices.push_back(device.info);
  return devices;
}

std::unique_ptr<hal::Device> Backend::open(std::size_t index, const DeviceInfo& info) {
  return make_device(listed().at(index).adapter(api_, version_), info);
}

}  // namespace wavekiln::gl
