// Describes the host as a device, without loading the compiler.
#include "backends/backends.h"
#include "backends/cpu/device.h"
#include "native/code.h"
#include "simd/tiles/mma_schedule.h"
#include "support/host.h"
#include "support/thread_pool.h"

namespace wavekiln::backends {
namespace {

using native::host_target;

class CpuBackend : public hal::Backend {
 public:
  std::vector<DeviceInfo> list_devices() override {
    native::require_compiler();
    const HostInfo host = host_info();
    DeviceInfo device{.name = processor_name(),
                      .architecture = std::string(host_target().name),
                      .kind = DeviceKind::cpu,
                      .compute_units = host.cores,
                      .memory_bytes = host.memory_bytes,
                      .max_buffer_bytes = host.memory_bytes,
                      // No hardware sets these: they cover what any GPU takes.
                      .max_shared_bytes = 256 * 1024,
                      .max_group_threads = 1024,
                      .max_group_size = {1024, 1024, 1024},
                      .subgroup_size = host_target().lanes(),
                      .min_subgroup_size = host_target().lanes(),
                      .max_subgroup_size = host_target().lanes(),
                      .features = {.f64 = true},
                      .vendor = processor_vendor()};
    for (int type = 0; type <= static_cast<int>(DType::f64); ++type) {
      device.types.push_back(static_cast<DType>(type));
    }
    return {device};
  }

  std::unique_ptr<hal::Device> open(std::size_t, const DeviceInfo&) override {
    return open_cpu_device(host_target());
  }

  std::optional<MmaSchedule> mma_schedule(const DeviceInfo&, DType type,
                                          const MmaProblem& problem) override {
    static const CacheSizes caches = host_cache_sizes();
    return simd::mma_schedule(host_target(), caches, usable_threads(), type, problem);
  }
};

}  // namespace

hal::Backend& cpu() {
  static CpuBackend& backend = *new CpuBackend;  // It outlives users' static devices.
  return backend;
}

}  // namespace wavekiln::backends
