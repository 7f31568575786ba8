// Of a driver's lists we keep the products whose factors have one type, and whose sums do too.
#include "backends/vulkan/tiles.h"

#include <algorithm>
#include <bit>

#include "backends/vulkan/adapter.h"
#include "support/error.h"
#include "support/host.h"
#include "tile/generic/lower.h"

namespace wavekiln::vulkan {
namespace {

/// The lowering to try first.
enum class Choice : std::uint8_t { generic, subgroup, workgroup };

/// A software device only emulates its matrices. On a GPU our own copies of factors beat the
/// driver's.
Choice choice_for(const DeviceInfo& device) {
  const std::string name = environment("WAVEKILN_VULKAN_TILES").value_or("auto");
  if (name == "auto") return device.is_gpu() ? Choice::subgroup : Choice::generic;
  constexpr std::array<std::string_view, 3> names{"generic", "subgroup", "workgroup"};
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) {
    fail(ErrorCode::invalid_argument,
         "WAVEKILN_VULKAN_TILES is \"{}\"; it takes auto, subgroup, workgroup or generic", name);
  }
  return static_cast<Choice>(found - names.begin());
}

std::optional<DType> type_of(VkComponentTypeKHR type, const Adapter& adapter) {
  const Features& features = adapter.features;
  const auto given = [](DType known, VkBool32 feature) {
    return feature != VK_FALSE ? std::optional(known) : std::nullopt;
  };
  switch (type) {
    case VK_COMPONENT_TYPE_FLOAT16_KHR: return given(DType::f16, features.v12.shaderFloat16);
    case VK_COMPONENT_TYPE_BFLOAT16_KHR:
      return given(DType::bf16, features.bf16.shaderBFloat16Type &
                                    features.bf16.shaderBFloat16CooperativeMatrix);
    case VK_COMPONENT_TYPE_FLOAT32_KHR: return DType::f32;
    case VK_COMPONENT_TYPE_SINT8_KHR: return DType::i8;
    case VK_COMPONENT_TYPE_UINT8_KHR: return DType::u8;
    case VK_COMPONENT_TYPE_SINT32_KHR: return DType::i32;
    case VK_COMPONENT_TYPE_UINT32_KHR: return DType::u32;
    default: return std::nullopt;
  }
}

std::optional<tile::MatrixUnit> unit_of(const auto& listed, const Adapter& adapter, std::uint32_t m,
                                        std::uint32_t n, std::uint32_t k) {
  const std::optional<DType> factor = type_of(listed.AType, adapter);
  const std::optional<DType> sum = type_of(listed.CType, adapter);
  if (!factor || !sum || !adapter.info.supports(*factor) || listed.BType != listed.AType ||
      listed.ResultType != listed.CType || listed.saturatingAccumulation != VK_FALSE ||
      !std::has_single_bit(m * n * k)) {
    return std::nullopt;
  }
  return tile::MatrixUnit{*factor, *sum, m, n, k};
}

/// Like `enumerate`, for structures that must say what they are.
template <class T>
std::vector<T> list(auto function, VkPhysicalDevice device, VkStructureType type) {
  std::uint32_t count = 0;
  if (function == nullptr || function(device, &count, nullptr) != VK_SUCCESS) return {};
  std::vector<T> items(count, T{type});
  check(function(device, &count, items.data()), "listing cooperative matrices");
  items.resize(count);
  return items;
}

tile::WorkgroupUnits find_workgroup_units(const Instance& instance, const Adapter& adapter) {
  const auto& features = adapter.features.matrices2;
  if ((features.cooperativeMatrixWorkgroupScope & features.cooperativeMatrixFlexibleDimensions &
       features.cooperativeMatrixTensorAddressing &
       features.cooperativeMatrixPerElementOperations) == VK_FALSE ||
      adapter.properties.apiVersion < VK_API_VERSION_1_3) {
    return {};
  }
  VkPhysicalDeviceCooperativeMatrix2PropertiesNV limits{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_PROPERTIES_NV};
  VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &limits};
  instance.vkGetPhysicalDeviceProperties2(adapter.handle, &head);
  tile::WorkgroupUnits found{.longest_side =
                                 limits.cooperativeMatrixFlexibleDimensionsMaxDimension};
  for (const auto& listed : list<VkCooperativeMatrixFlexibleDimensionsPropertiesNV>(
           instance.vkGetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV,
           adapter.handle,
           VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_FLEXIBLE_DIMENSIONS_PROPERTIES_NV)) {
    const auto unit =
        unit_of(listed, adapter, listed.MGranularity, listed.NGranularity, listed.KGranularity);
    if (unit && listed.scope == VK_SCOPE_WORKGROUP_KHR) {
      found.units.emplace_back(listed.workgroupInvocations, *unit);
    }
  }
  return found;
}

}  // namespace

TileUnits find_tile_units(const Instance& instance, const Adapter& adapter) {
  // Factors reach shared memory 16 bytes at a time, which takes an explicit layout.
  if (adapter.features.matrices.cooperativeMatrix == VK_FALSE ||
      adapter.features.v12.vulkanMemoryModel == VK_FALSE ||
      !adapter.target.explicit_shared_layout) {
    return {};
  }
  VkPhysicalDeviceCooperativeMatrixPropertiesKHR where{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_PROPERTIES_KHR};
  VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &where};
  instance.vkGetPhysicalDeviceProperties2(adapter.handle, &head);
  if ((where.cooperativeMatrixSupportedStages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return {};

  TileUnits found{.workgroup = find_workgroup_units(instance, adapter)};
  for (const auto& listed : list<VkCooperativeMatrixPropertiesKHR>(
           instance.vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR, adapter.handle,
           VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR)) {
    const auto unit = unit_of(listed, adapter, listed.MSize, listed.NSize, listed.KSize);
    if (unit && listed.scope == VK_SCOPE_SUBGROUP_KHR) found.subgroup.units.push_back(*unit);
  }
  std::ranges::stable_sort(found.subgroup.units, std::greater(),
                           [](const tile::MatrixUnit& unit) { return unit.m * unit.n * unit.k; });
  return found;
}

void lower_tiles(ir::Module& module, const DeviceInfo& device, const TileUnits& units,
                 bool group_per_trip) {
  const Choice choice = choice_for(device);
  const auto by_subgroups = [&] {
    return tile::lower_subgroup(module, device, units.subgroup, group_per_trip);
  };
  const auto by_workgroup = [&] {
    return tile::lower_workgroup(module, device, units.workgroup, group_per_trip);
  };
  if (choice == Choice::subgroup && (by_subgroups() || by_workgroup())) return;
  if (choice == Choice::workgroup && (by_workgroup() || by_subgroups())) return;
  tile::lower_generic(module, device, group_per_trip);
}

MmaSchedule tile_schedule(const DeviceInfo& device, const TileUnits& units, DType type,
                          const MmaProblem& problem) {
  if (choice_for(device) != Choice::generic) {
    if (const auto schedule = tile::subgroup_mma_schedule(device, units.subgroup, type, problem)) {
      return *schedule;
    }
  }
  return tile::generic_mma_schedule(device, type, problem);
}

}  // namespace wavekiln::vulkan
