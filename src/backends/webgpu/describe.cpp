// Subgroups are native only where all have one size, and a ballot of them fits in a word.
#include "backends/webgpu/describe.h"

#include <algorithm>

#include "passes/emulate_subgroups.h"
#include "support/math.h"

namespace wavekiln::webgpu {

emit::WgslTarget target_for(const Adapter& adapter) {
  const std::uint32_t size = adapter.max_subgroup_size;
  const bool native =
      adapter.subgroups && size != 0 && size <= 32 && size == adapter.min_subgroup_size;
  return {.subgroup_size = native ? size : passes::emulated_subgroup_size,
          .native_subgroups = native,
          .enables_subgroups = adapter.implementation != Implementation::wgpu,
          .f64 = adapter.f64 && adapter.i64,
          // In SPIR-V each component is a place of its own, and naga points straight at it.
          .stores_components =
              adapter.implementation == Implementation::wgpu && adapter.api == "Vulkan",
          .max_shared_bytes = adapter.limits.max_compute_workgroup_storage_size};
}

DeviceInfo describe(const Adapter& adapter) {
  const Limits& limits = adapter.limits;
  const emit::WgslTarget target = target_for(adapter);
  const std::uint32_t threads = limits.max_compute_invocations_per_workgroup;
  const ir::Size3& sides = limits.max_compute_workgroup_size;
  // An index of 32 bits, which is signed, must reach every byte.
  const std::uint64_t largest = std::min({limits.max_buffer_size, std::uint64_t{INT32_MAX},
                                          limits.max_storage_buffer_binding_size}) /
                                16 * 16;
  const std::uint32_t reserved = passes::emulation_shared_bytes(threads, target.subgroup_size);
  DeviceInfo info{
      .name = adapter.name,
      .architecture = adapter.api.empty() ? "WebGPU" : "WebGPU on " + adapter.api,
      .kind = adapter.kind,
      .memory_bytes = largest,  // WebGPU tells no more.
      .max_buffer_bytes = largest,
      .max_shared_bytes = target.max_shared_bytes - round_up(reserved, 256),
      .max_group_threads = threads,
      .max_group_size = {sides[0], sides[1], sides[2]},
      .subgroup_size = target.subgroup_size,
      .emulates_subgroups = !target.native_subgroups,
      .types = {DType::boolean, DType::i8, DType::u8, DType::i16, DType::u16, DType::i32,
                DType::u32, DType::i64, DType::u64, DType::f16, DType::bf16, DType::f32},
      .capabilities = {.wide_atomics = false,
                       .max_buffers = limits.max_storage_buffers_per_shader_stage},
      .min_subgroup_size = adapter.min_subgroup_size,
      .max_subgroup_size = adapter.max_subgroup_size,
      .vendor = adapter.vendor,
      .driver = adapter.driver};
  info.features = {.f16 = adapter.f16 && info.is_gpu(), .f64 = target.f64};
  if (target.f64) info.types.push_back(DType::f64);
  return info;
}

}  // namespace wavekiln::webgpu
