// Turns a driver's features and properties into a `DeviceInfo` and a `spirv::Target`.
#include "backends/vulkan/adapter.h"

#include <algorithm>
#include <array>

#include "backends/vulkan/hardware.h"
#include "hal/uuid.h"
#include "hal/vendor.h"
#include "support/error.h"
#include "support/log.h"

namespace wavekiln::vulkan {
namespace {

constexpr std::array wanted_extensions{
    "VK_KHR_portability_subset",  // Must be enabled where it is offered; it limits only graphics.
    VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME,
    VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME,
    VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME,
    VK_KHR_SHADER_MAXIMAL_RECONVERGENCE_EXTENSION_NAME,
    VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME,
    VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME,
    VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME};

struct Properties {
  VkPhysicalDeviceVulkan11Properties v11{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_1_PROPERTIES};
  VkPhysicalDeviceVulkan12Properties v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_PROPERTIES};
  VkPhysicalDeviceSubgroupSizeControlProperties size_control{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_SIZE_CONTROL_PROPERTIES};
  VkPhysicalDeviceShaderSMBuiltinsPropertiesNV nvidia{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_SM_BUILTINS_PROPERTIES_NV};
  VkPhysicalDeviceShaderCoreProperties2AMD amd{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_CORE_PROPERTIES_2_AMD};
};

bool enables(const Adapter& adapter, std::string_view extension) {
  return std::ranges::find(adapter.extensions, extension) != adapter.extensions.end();
}

bool controls_subgroup_size(const Adapter& adapter) {
  return adapter.properties.apiVersion >= VK_API_VERSION_1_3 ||
         enables(adapter, VK_EXT_SUBGROUP_SIZE_CONTROL_EXTENSION_NAME);
}

Properties query_properties(const Instance& instance, const Adapter& adapter,
                            const std::vector<VkExtensionProperties>& offered) {
  Properties found;
  VkPhysicalDeviceProperties2 head{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2};
  link(head, found.v11);
  link(head, found.v12);
  link(head, found.size_control, controls_subgroup_size(adapter));
  link(head, found.nvidia, has_extension(offered, VK_NV_SHADER_SM_BUILTINS_EXTENSION_NAME));
  link(head, found.amd, has_extension(offered, VK_AMD_SHADER_CORE_PROPERTIES_2_EXTENSION_NAME));
  instance.vkGetPhysicalDeviceProperties2(adapter.handle, &head);
  return found;
}

/// Some features cost speed merely by being on, so only those that we use are kept. Gives their
/// names.
spirv::FeatureSet choose_features(const Instance& instance, Adapter& adapter) {
  Features offered;
  instance.vkGetPhysicalDeviceFeatures2(adapter.handle, link_features(offered, adapter));
  spirv::FeatureSet names;
  const auto keep = [&](VkBool32& chosen, VkBool32 flag, const char* name) {
    chosen = flag;
    if (flag != VK_FALSE) names.insert(name);
  };
#define WK_KEEP(structure, name) \
  keep(adapter.features.structure.name, offered.structure.name, #name)
  WK_KEEP(core.features, shaderFloat64);
  WK_KEEP(core.features, shaderInt64);
  WK_KEEP(core.features, shaderInt16);
  WK_KEEP(v11, storageBuffer16BitAccess);
  WK_KEEP(v12, storageBuffer8BitAccess);
  WK_KEEP(v12, shaderInt8);
  WK_KEEP(v12, shaderFloat16);
  WK_KEEP(v12, shaderBufferInt64Atomics);
  WK_KEEP(v12, shaderSharedInt64Atomics);
  WK_KEEP(v12, shaderSubgroupExtendedTypes);
  WK_KEEP(size_control, subgroupSizeControl);
  WK_KEEP(size_control, computeFullSubgroups);
  WK_KEEP(atomic_float, shaderBufferFloat32AtomicAdd);
  WK_KEEP(atomic_float, shaderBufferFloat64AtomicAdd);
  WK_KEEP(atomic_float, shaderSharedFloat32AtomicAdd);
  WK_KEEP(atomic_float, shaderSharedFloat64AtomicAdd);
  WK_KEEP(shared_layout, workgroupMemoryExplicitLayout);
  WK_KEEP(shared_layout, workgroupMemoryExplicitLayout8BitAccess);
  WK_KEEP(shared_layout, workgroupMemoryExplicitLayout16BitAccess);
  WK_KEEP(reconvergence, shaderMaximalReconvergence);
  // With the memory model on, any shader's atomics need its scope of a device.
  if (offered.matrices.cooperativeMatrix != VK_FALSE &&
      offered.v12.vulkanMemoryModelDeviceScope != VK_FALSE) {
    WK_KEEP(v12, vulkanMemoryModel);
    WK_KEEP(v12, vulkanMemoryModelDeviceScope);
    WK_KEEP(matrices, cooperativeMatrix);
    WK_KEEP(matrices2, cooperativeMatrixWorkgroupScope);
    WK_KEEP(matrices2, cooperativeMatrixFlexibleDimensions);
    WK_KEEP(matrices2, cooperativeMatrixTensorAddressing);
    WK_KEEP(matrices2, cooperativeMatrixPerElementOperations);
    WK_KEEP(bf16, shaderBFloat16Type);
    WK_KEEP(bf16, shaderBFloat16CooperativeMatrix);
  }
#undef WK_KEEP
  adapter.features.v12.timelineSemaphore = VK_TRUE;  // Vulkan 1.2 requires it.
  return names;
}

/// Prefers a family without graphics, whose work does not hold up the display.
bool choose_queue_families(const Instance& instance, Adapter& adapter) {
  std::uint32_t count = 0;
  instance.vkGetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  instance.vkGetPhysicalDeviceQueueFamilyProperties(adapter.handle, &count, families.data());
  constexpr VkQueueFlags others = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT |
                                  VK_QUEUE_VIDEO_DECODE_BIT_KHR | VK_QUEUE_VIDEO_ENCODE_BIT_KHR |
                                  VK_QUEUE_OPTICAL_FLOW_BIT_NV;
  for (std::uint32_t i = 0; i < count && !adapter.copy_family; ++i) {
    if ((families[i].queueFlags & (others | VK_QUEUE_TRANSFER_BIT)) == VK_QUEUE_TRANSFER_BIT) {
      adapter.copy_family = {i, families[i].queueCount};
    }
  }
  for (const VkQueueFlags unwanted : {VkQueueFlags{VK_QUEUE_GRAPHICS_BIT}, VkQueueFlags{0}}) {
    for (std::uint32_t i = 0; i < count; ++i) {
      if ((families[i].queueFlags & (unwanted | VK_QUEUE_COMPUTE_BIT)) != VK_QUEUE_COMPUTE_BIT) {
        continue;
      }
      adapter.compute_family = {i, families[i].queueCount};
      adapter.timestamp_bits = families[i].timestampValidBits;
      return true;
    }
  }
  return false;
}

/// The items whose flag is set.
template <class T>
std::set<T> those_offered(std::initializer_list<std::pair<T, VkBool32>> candidates) {
  std::set<T> offered;
  for (const auto& [item, flag] : candidates) {
    if (flag != VK_FALSE) offered.insert(item);
  }
  return offered;
}

/// Types that the device can only control together get the control only if all of them have it.
std::set<DType> float_control(VkShaderFloatControlsIndependence independence, VkBool32 f16,
                              VkBool32 f32, VkBool32 f64) {
  if (independence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL) f16 = f64 = f16 & f64;
  if (independence == VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) f16 = f32 = f64 = f32 & f64;
  return those_offered<DType>({{DType::f16, f16}, {DType::f32, f32}, {DType::f64, f64}});
}

void describe_floats(Adapter& adapter, const VkPhysicalDeviceVulkan12Properties& v12) {
  spirv::Target& target = adapter.target;
  target.preserves_special_values = float_control(
      VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
      v12.shaderSignedZeroInfNanPreserveFloat16 & adapter.features.v12.shaderFloat16,
      v12.shaderSignedZeroInfNanPreserveFloat32, v12.shaderSignedZeroInfNanPreserveFloat64);
  target.preserves_denormals =
      float_control(v12.denormBehaviorIndependence, v12.shaderDenormPreserveFloat16,
                    v12.shaderDenormPreserveFloat32, v12.shaderDenormPreserveFloat64);
  target.rounds_to_even =
      float_control(v12.roundingModeIndependence, v12.shaderRoundingModeRTEFloat16,
                    v12.shaderRoundingModeRTEFloat32, v12.shaderRoundingModeRTEFloat64);
  if (v12.driverID != VK_DRIVER_ID_NVIDIA_PROPRIETARY) return;
  // It rounds f32 to even anyway. Asked to, it also divides by a long subroutine.
  if (v12.roundingModeIndependence != VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_NONE) {
    target.rounds_to_even.erase(DType::f32);
  }
  target.contracts_differences = true;
}

/// 0 unless every pipeline can have the same size, which a 64-bit ballot holds, and all operations.
std::uint32_t subgroup_size(const Adapter& adapter, const Properties& properties) {
  constexpr VkSubgroupFeatureFlags needed =
      VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_ARITHMETIC_BIT |
      VK_SUBGROUP_FEATURE_BALLOT_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_BIT;
  const Features& features = adapter.features;
  const auto& sizes = properties.size_control;
  const bool can_pin = features.size_control.subgroupSizeControl != VK_FALSE &&
                       (sizes.requiredSubgroupSizeStages & VK_SHADER_STAGE_COMPUTE_BIT) != 0;
  const std::uint32_t size = std::min(properties.v11.subgroupSize, 64U);
  const bool promised = (properties.v11.subgroupSupportedOperations & needed) == needed &&
                        features.v12.shaderSubgroupExtendedTypes != VK_FALSE &&
                        features.size_control.computeFullSubgroups != VK_FALSE &&
                        sizes.minSubgroupSize <= size && size <= sizes.maxSubgroupSize &&
                        (can_pin || sizes.minSubgroupSize == sizes.maxSubgroupSize);
  return promised ? size : 0;
}

void describe_target(Adapter& adapter, const spirv::FeatureSet& features,
                     const Properties& properties) {
  spirv::Target& target = adapter.target = spirv::target_with(features);
  target.max_push_constant_bytes = adapter.properties.limits.maxPushConstantsSize;
  target.max_shared_bytes = adapter.properties.limits.maxComputeSharedMemorySize;
  target.subgroup_size = subgroup_size(adapter, properties);
  adapter.pins_subgroup_size =
      target.subgroup_size != 0 &&
      properties.size_control.minSubgroupSize != properties.size_control.maxSubgroupSize;
  describe_floats(adapter, properties.v12);
}

DeviceKind kind_of(VkPhysicalDeviceType type) {
  if (type == VK_PHYSICAL_DEVICE_TYPE_CPU) return DeviceKind::software;
  return type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? DeviceKind::discrete_gpu
                                                      : DeviceKind::integrated_gpu;
}

std::string version_text(std::uint32_t version) {
  return text("Vulkan {}.{}", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version));
}

DeviceInfo describe(const Adapter& adapter, const Properties& properties) {
  const VkPhysicalDeviceLimits& limits = adapter.properties.limits;
  DeviceInfo info;
  info.name = adapter.properties.deviceName;
  info.architecture = version_text(adapter.properties.apiVersion);
  info.kind = kind_of(adapter.properties.deviceType);
  info.compute_units =
      std::max(properties.nvidia.shaderSMCount, properties.amd.activeComputeUnitCount);
  for (const VkMemoryHeap& heap :
       std::span(adapter.memory.memoryHeaps, adapter.memory.memoryHeapCount)) {
    if ((heap.flags & VK_MEMORY_HEAP_DEVICE_LOCAL_BIT) == 0) continue;
    info.memory_bytes = std::max(info.memory_bytes, heap.size);
  }
  info.max_buffer_bytes = std::min({VkDeviceSize{limits.maxStorageBufferRange},
                                    properties.v11.maxMemoryAllocationSize, info.memory_bytes}) /
                          16 * 16;
  info.max_shared_bytes = limits.maxComputeSharedMemorySize;
  info.subgroup_size = adapter.target.subgroup_size;
  const bool ranged = controls_subgroup_size(adapter);
  info.min_subgroup_size =
      ranged ? properties.size_control.minSubgroupSize : properties.v11.subgroupSize;
  info.max_subgroup_size =
      ranged ? properties.size_control.maxSubgroupSize : properties.v11.subgroupSize;
  info.vendor = hal::vendor_name(adapter.properties.vendorID);
  info.driver = text("{} {}", &properties.v12.driverName[0], &properties.v12.driverInfo[0]);
  if (info.is_gpu()) info.uuid = hal::uuid_text(properties.v11.deviceUUID);
  // A kernel with subgroup operations has all its threads along x.
  const auto& sides = limits.maxComputeWorkGroupSize;
  std::uint64_t threads = std::min(limits.maxComputeWorkGroupInvocations, sides[0]);
  if (adapter.pins_subgroup_size) {
    const std::uint64_t subgroups = properties.size_control.maxComputeWorkgroupSubgroups;
    threads = std::min(threads, subgroups * info.subgroup_size);
  }
  info.max_group_threads = static_cast<std::uint32_t>(threads);
  info.max_group_size = {sides[0], sides[1], sides[2]};
  info.types.assign(adapter.target.types.begin(), adapter.target.types.end());
  info.capabilities.wide_atomics = adapter.target.atomics_64.contains(ir::Space::global) &&
                                   adapter.target.atomics_64.contains(ir::Space::shared);
  return info;
}

/// Fills in an adapter that has only its handle, or tells why it is of no use.
std::optional<std::string> examine(const Instance& instance, Adapter& adapter) {
  instance.vkGetPhysicalDeviceProperties(adapter.handle, &adapter.properties);
  const std::string_view name = adapter.properties.deviceName;
  if (adapter.properties.apiVersion < VK_API_VERSION_1_2) {
    return text("{} has only {}", name, version_text(adapter.properties.apiVersion));
  }
  if (!choose_queue_families(instance, adapter)) return text("{} has no compute queue", name);

  const auto offered = enumerate<VkExtensionProperties>(
      "vkEnumerateDeviceExtensionProperties", instance.vkEnumerateDeviceExtensionProperties,
      adapter.handle, nullptr);
  for (const char* extension : wanted_extensions) {
    if (has_extension(offered, extension)) adapter.extensions.push_back(extension);
  }
  instance.vkGetPhysicalDeviceMemoryProperties(adapter.handle, &adapter.memory);
  const spirv::FeatureSet features = choose_features(instance, adapter);
  const Properties properties = query_properties(instance, adapter, offered);
  describe_target(adapter, features, properties);
  adapter.info = describe(adapter, properties);
  adapter.info.features = hardware_features(instance, adapter, offered);
  adapter.tile_units = find_tile_units(instance, adapter);
  return std::nullopt;
}

}  // namespace

VkPhysicalDeviceFeatures2* link_features(Features& features, const Adapter& adapter) {
  auto& head = features.core;
  link(head, features.v11);
  link(head, features.v12);
  link(head, features.size_control, controls_subgroup_size(adapter));
  link(head, features.atomic_float, enables(adapter, VK_EXT_SHADER_ATOMIC_FLOAT_EXTENSION_NAME));
  link(head, features.shared_layout,
       enables(adapter, VK_KHR_WORKGROUP_MEMORY_EXPLICIT_LAYOUT_EXTENSION_NAME));
  link(head, features.reconvergence,
       enables(adapter, VK_KHR_SHADER_MAXIMAL_RECONVERGENCE_EXTENSION_NAME));
  link(head, features.matrices, enables(adapter, VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME));
  link(head, features.matrices2, enables(adapter, VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME));
  link(head, features.bf16, enables(adapter, VK_KHR_SHADER_BFLOAT16_EXTENSION_NAME));
  return &head;
}

std::vector<Adapter> find_adapters(const Instance& instance) {
  std::vector<Adapter> adapters;
  std::vector<std::string> reasons;
  for (VkPhysicalDevice handle : instance.physical_devices()) {
    Adapter adapter{.handle = handle};
    if (std::optional<std::string> reason = examine(instance, adapter)) {
      log_line(LogLevel::info, "vulkan: {}", *reason);
      reasons.push_back(std::move(*reason));
    } else {
      adapters.push_back(std::move(adapter));
    }
  }
  if (adapters.empty()) {
    fail(ErrorCode::unavailable, "{}; Wavekiln needs Vulkan 1.2, which a newer driver may have",
         join(reasons, ", and "));
  }
  return adapters;
}

}  // namespace wavekiln::vulkan
