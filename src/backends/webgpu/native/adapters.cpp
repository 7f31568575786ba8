// wgpu-native's adapters. Its OpenGL ones are never asked for: they would stand in for a missing
// Vulkan driver unnoticed, and the opengl back end serves those devices better.
#include <algorithm>
#include <cstdarg>

#include "backends/webgpu/native/native_gpu.h"
#include "backends/webgpu/native/subgroups.h"
#include "hal/vendor.h"
#include "support/error.h"
#include "support/host.h"
#include "support/log.h"
#include "support/shared_library.h"

namespace wavekiln::webgpu {
namespace {

constexpr abi::Flags apis = abi::apis_vulkan | abi::apis_metal | abi::apis_d3d12;

DeviceKind kind_of(abi::Enum type) {
  if (type == abi::adapter_cpu) return DeviceKind::software;
  return type == abi::adapter_discrete ? DeviceKind::discrete_gpu : DeviceKind::integrated_gpu;
}

std::string api_name(abi::Enum api) {
  if (api == abi::api_metal) return "Metal";
  return api == abi::api_d3d12 ? "Direct3D 12" : "Vulkan";
}

Adapter describe_adapter(const Library& api, abi::Adapter handle) {
  abi::AdapterInfo info{};
  api.wgpuAdapterGetInfo(handle, &info);
  abi::Limits limits{};
  api.wgpuAdapterGetLimits(handle, &limits);
  const auto has = [&](abi::Enum feature) {
    return api.wgpuAdapterHasFeature(handle, feature) != 0;
  };
  // Its `vendor` and `description` are the driver's name and version.
  Adapter adapter{
      .name = string_of(info.device),
      .vendor = hal::vendor_name(info.vendor_id),
      .driver = text("wgpu-native {} on {} {}", api.version, string_of(info.vendor),
                     string_of(info.description)),
      .api = api_name(info.api),
      .kind = kind_of(info.type),
      .implementation = Implementation::wgpu,
      .limits = {limits.buffer_size, limits.storage_binding_size, limits.storage_buffers,
                 limits.storage_alignment, limits.uniform_alignment, limits.workgroup_storage_size,
                 limits.workgroup_invocations, limits.workgroup_size, limits.workgroups},
      .f16 = has(abi::feature_f16),
      .subgroups = has(abi::feature_subgroups),
      .i64 = has(abi::feature_i64),
      .f64 = has(abi::feature_f64)};
  api.wgpuAdapterInfoFreeMembers(info);
  return adapter;
}

struct Found {
  Owned<abi::Adapter> handle;
  Adapter adapter;
};

/// wgpu asks Vulkan for Wayland surfaces, so Mesa looks for a compositor, and libwayland complains
/// on stderr where none can be named. No application can be using that log there.
void mute_absent_wayland() {
  for (const char* variable : {"XDG_RUNTIME_DIR", "WAYLAND_DISPLAY", "WAYLAND_SOCKET"}) {
    if (environment(variable)) return;
  }
  try {
    void (*set_handler)(void (*)(const char*, std::va_list)) = nullptr;
    SharedLibrary({.title = "libwayland", .names = {"libwayland-client.so.0"}})
        .bind(set_handler, "wl_log_set_handler_client");
    set_handler([](const char*, std::va_list) {});
  } catch (const Error& error) {
    log_line(LogLevel::debug, "{}", error.what());
  }
}

struct Instance {
  Instance() {
    mute_absent_wayland();
    const abi::InstanceExtras extras{.chain = {.type = abi::chained_instance_extras},
                                     .apis = apis,
                                     .flags = abi::instance_without_labels};
    const abi::InstanceDescriptor description{.next = &extras.chain};
    handle = own(api.wgpuCreateInstance(&description), api.wgpuInstanceRelease);
    if (!handle) fail(ErrorCode::unavailable, "wgpu-native {} could not be started", api.version);

    const abi::InstanceEnumerateAdapterOptions options{.apis = apis};
    std::vector<abi::Adapter> handles(
        api.wgpuInstanceEnumerateAdapters(handle.get(), &options, nullptr));
    if (handles.empty()) {
      fail(ErrorCode::unavailable,
           "wgpu-native {} finds no device under Vulkan, Metal or Direct3D 12; install the GPU's "
           "driver, or Mesa's lavapipe",
           api.version);
    }
    api.wgpuInstanceEnumerateAdapters(handle.get(), &options, handles.data());
    for (abi::Adapter adapter : handles) {
      found.push_back({own(adapter, api.wgpuAdapterRelease), describe_adapter(api, adapter)});
    }
    std::ranges::stable_sort(found, {}, [](const Found& it) { return it.adapter.kind; });
    for (std::size_t i = 0; i < found.size(); ++i) {
      find_subgroup_size(found[i].adapter, [&] { return open(i); });
    }
  }

  [[nodiscard]] std::unique_ptr<Gpu> open(std::size_t index) const {
    return open_native_gpu(api, found.at(index).handle.get(), found.at(index).adapter.name);
  }

  Library api;
  Owned<abi::Instance> handle;
  std::vector<Found> found;
};

/// Kept, because starting the drivers is slow. A failure is not: the next call tries again. It is
/// never destroyed: at exit, the drivers' own destructors may already have run.
const Instance& instance() {
  static const auto* const started = new Instance;
  return *started;
}

}  // namespace

std::vector<Adapter> find_adapters() {
  std::vector<Adapter> adapters;
  for (const Found& found : instance().found) adapters.push_back(found.adapter);
  return adapters;
}

std::unique_ptr<Gpu> open_gpu(std::size_t index) { return instance().open(index); }

}  // namespace wavekiln::webgpu
