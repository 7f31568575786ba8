// A name is "gfx", a major version in decimal, and a hexadecimal digit each for the minor version
// and the stepping.
#include "backends/hip/architectures.h"

#include <charconv>

#include "support/format.h"

namespace wavekiln::hip {
namespace {

/// 0x90a for gfx90a, and 0x1100 for gfx1100, so that later ones are greater.
std::optional<std::uint32_t> number_of(std::string_view name) {
  if (!name.starts_with("gfx") || name.size() < 6 || name.size() > 7) return std::nullopt;
  std::uint32_t number = 0;
  const char* const end = name.data() + name.size();
  if (std::from_chars(name.data() + 3, end, number, 16).ptr != end) return std::nullopt;
  return number;
}

std::string_view family_of(std::uint32_t number) {
  if (number == 0x908) return "CDNA";
  if (number == 0x90a) return "CDNA 2";
  switch (number >> 4) {
    case 0x90: return "Vega";
    case 0x94: return "CDNA 3";
    case 0x95: return "CDNA 4";
    case 0x101: return "RDNA";
    case 0x103: return "RDNA 2";
    case 0x110: return "RDNA 3";
    case 0x115: return "RDNA 3.5";
    case 0x120: return "RDNA 4";
    default: return {};
  }
}

/// Matrix cores, and the types that only they have, are left out: no kernel of ours drives them.
DeviceFeatures features_of(std::uint32_t number) {
  const std::string_view family = family_of(number);
  const bool recent_graphics = family.starts_with("RDNA ");
  return {.f16 = number >= 0x900,
          .int8 = number == 0x906 || family.starts_with("CDNA") || number == 0x1011 ||
                  number == 0x1012 || number >= 0x1030,
          .f64 = true,
          .ray_tracing_cores = recent_graphics,
          .mesh_shaders = recent_graphics};
}

}  // namespace

std::optional<DeviceInfo> typical_device(std::string_view architecture) {
  const std::optional<std::uint32_t> number = number_of(architecture);
  if (!number) return std::nullopt;
  // RDNA also has wavefronts of 64, but HIP does not use them.
  const std::uint32_t wavefront = *number >= 0x1000 ? 32 : 64;
  DeviceInfo info{.id = "hip:0",
                  .backend = "hip",
                  .name = text("a {} GPU", architecture),
                  .architecture = std::string(architecture),
                  .kind = DeviceKind::discrete_gpu,
                  .compute_units = wavefront == 64 ? 104U : 48U,
                  .memory_bytes = std::uint64_t{64} << 30,
                  .max_buffer_bytes = std::uint64_t{64} << 30,
                  .max_shared_bytes = 64 * 1024,
                  .max_group_threads = 1024,
                  .max_group_size = {1024, 1024, 1024},
                  .subgroup_size = wavefront,
                  .min_subgroup_size = wavefront,
                  .max_subgroup_size = 64,
                  .features = features_of(*number),
                  .vendor = "AMD",
                  .family = std::string(family_of(*number))};
  for (int type = 0; type <= static_cast<int>(DType::f64); ++type) {
    info.types.push_back(static_cast<DType>(type));
  }
  return info;
}

}  // namespace wavekiln::hip
