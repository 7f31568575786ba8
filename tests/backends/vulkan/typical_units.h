// The cooperative matrices of a recent NVIDIA GPU, for tests that have none.
#pragma once

#include "backends/vulkan/export.h"
#include "backends/vulkan/tiles.h"
#include "scratch.h"
#include "spirv/writer/write.h"

namespace wavekiln::vulkan {

inline TileUnits typical_units() {
  using enum DType;
  TileUnits typical{.workgroup = {.longest_side = 1024}};
  for (const auto& [factor, sum] :
       {std::pair(f16, f32), {f16, f16}, {bf16, f32}, {i8, i32}, {u8, u32}}) {
    const std::uint32_t k = 32 / static_cast<std::uint32_t>(size_of(factor));
    typical.subgroup.units.push_back({factor, sum, 16, 16, k});
    typical.workgroup.units.push_back({128, {factor, sum, 32, 16, k}});
    typical.workgroup.units.push_back({256, {factor, sum, 32, 32, k}});
  }
  return typical;
}

/// A tile kernel as that GPU would get it, with that value of WAVEKILN_VULKAN_TILES.
inline std::vector<std::uint32_t> write_with_units(ir::Module module, const char* choice) {
  const test::ScopedVariable first("WAVEKILN_VULKAN_TILES", choice);
  const DeviceInfo gpu = described_device({.max_shared_bytes = 48 << 10});
  lower_tiles(module, gpu, typical_units(), /*group_per_trip=*/false);
  spirv::FeatureSet everything;
  for (const spirv::Feature& feature : spirv::known_features()) everything.emplace(feature.name);
  spirv::Target target = spirv::target_with(everything);
  target.subgroup_size = gpu.subgroup_size;
  target.max_shared_bytes = gpu.max_shared_bytes;
  return spirv::write(std::move(module), target).words;
}

}  // namespace wavekiln::vulkan
