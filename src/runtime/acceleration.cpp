// Turns what a platform has into settings for an application.
#include <wavekiln/device_info.h>

#include <algorithm>

#include "runtime/registry.h"
#include "support/error.h"
#include "support/thread_pool.h"

namespace wavekiln {
namespace {

std::string_view title_of(const std::string& backend) {
  for (const runtime::BackendEntry& entry : runtime::backend_entries()) {
    if (entry.name == backend && !entry.title.empty()) return entry.title;
  }
  return backend;
}

/// bf16 has the range of f32, so it is the safer of the two where both are fast.
DType element_type_for(const DeviceInfo& gpu) {
  if (gpu.features.bf16 && gpu.supports(DType::bf16)) return DType::bf16;
  if (gpu.features.f16 && gpu.supports(DType::f16)) return DType::f16;
  return DType::f32;
}

}  // namespace

AccelerationPlan plan_acceleration(const Platform& platform) {
  if (platform.devices.empty()) {
    fail(ErrorCode::invalid_argument, "plan_acceleration: the platform has no device");
  }
  const auto chosen = std::ranges::find_if_not(platform.devices, runtime::is_used_only_by_name);
  const DeviceInfo& best = chosen == platform.devices.end() ? platform.devices.front() : *chosen;
  AccelerationPlan plan{.use_gpu = best.is_gpu(),
                        .device = best.id,
                        .threads = std::max(allowed_threads(platform.host.cores), 1U)};
  if (!plan.use_gpu) {
    plan.label = best.kind == DeviceKind::simulator
                     ? "Simulator: no acceleration"
                     : text("CPU: {} thread{}", plan.threads, plan.threads == 1 ? "" : "s");
    return plan;
  }
  // A core is left to the thread that feeds the GPU.
  plan.threads = std::clamp(platform.host.cores - 1, 1U, plan.threads);
  plan.element_type = element_type_for(best);
  // Keys and values for 64 positions of 128 elements each must fit in shared memory.
  plan.flash_attention = plan.element_type != DType::f32 && best.subgroup_size != 0 &&
                         best.max_shared_bytes >= 2 * 64 * 128 * size_of(plan.element_type);
  plan.label = text("GPU: {} ({})", best.name, title_of(best.backend));
  return plan;
}

}  // namespace wavekiln
