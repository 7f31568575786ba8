// Options become the writer's target, and what the writer reports becomes the public description.
#include "backends/vulkan/export.h"

#include <bit>

#include "spirv/writer/write.h"
#include "support/error.h"
#include "tile/generic/lower.h"

namespace wavekiln::vulkan {
namespace {

using spirv::Feature;
using spirv::FeatureSet;
using spirv::SlotKind;

/// What desktop GPUs of the last years have in common.
FeatureSet desktop_features() {
  return {"shaderInt8",
          "shaderInt16",
          "shaderInt64",
          "shaderFloat16",
          "shaderFloat64",
          "storageBuffer8BitAccess",
          "storageBuffer16BitAccess",
          "shaderBufferInt64Atomics",
          "shaderSharedInt64Atomics",
          "shaderSubgroupExtendedTypes",
          "shaderStorageImageReadWithoutFormat",
          "shaderStorageImageWriteWithoutFormat",
          "shaderSignedZeroInfNanPreserveFloat16",
          "shaderSignedZeroInfNanPreserveFloat32",
          "shaderSignedZeroInfNanPreserveFloat64",
          "shaderDenormPreserveFloat16",
          "shaderRoundingModeRTEFloat16",
          "shaderRoundingModeRTEFloat32",
          "shaderRoundingModeRTEFloat64"};
}

const Feature& find_feature(std::string_view name) {
  const std::span known = spirv::known_features();
  const auto found = std::ranges::find(known, name, &Feature::name);
  if (found == known.end()) {
    fail(ErrorCode::invalid_argument,
         "\"{}\" is no feature that SPIR-V from Wavekiln uses; they are {}", name,
         join(known, ", ", [](const Feature& feature) { return std::string(feature.name); }));
  }
  return *found;
}

FeatureSet allowed_features(const SpirvOptions& options) {
  FeatureSet allowed = options.features ? FeatureSet{} : desktop_features();
  for (const std::string& name : options.features.value_or(std::vector<std::string>{})) {
    allowed.emplace(find_feature(name).name);
  }
  if (options.subgroup_size != 0) allowed.insert({"subgroupSizeControl", "computeFullSubgroups"});
  return allowed;
}

spirv::Target target_for(const SpirvOptions& options) {
  if (options.version < SpirvVersion::v1_3 || options.version > SpirvVersion::v1_6) {
    fail(ErrorCode::invalid_argument, "SPIR-V 1.{} cannot be written; the versions are 1.3 to 1.6",
         static_cast<unsigned>(options.version));
  }
  if (options.subgroup_size > 64 || std::popcount(options.subgroup_size) > 1) {
    fail(ErrorCode::invalid_argument, "the subgroup size is {}, not a power of two up to 64, or 0",
         options.subgroup_size);
  }
  spirv::Target target = spirv::target_with(allowed_features(options));
  target.minor_version = static_cast<unsigned>(options.version);
  target.explicit_shared_layout &= options.version >= SpirvVersion::v1_4;
  target.subgroup_size = options.subgroup_size;
  target.max_shared_bytes = options.max_shared_bytes;
  target.max_push_constant_bytes = options.max_push_constant_bytes;
  target.debug_info = options.debug_info ? spirv::DebugInfo::lines : spirv::DebugInfo::none;
  return target;
}

/// The first Vulkan 1.x that takes the version, with an extension for SPIR-V 1.4.
unsigned vulkan_minor(SpirvVersion version) {
  return std::max(static_cast<unsigned>(version), 4U) - 3;
}

void describe_needs(SpirvModule& described, const spirv::Shader& shader,
                    const SpirvOptions& options) {
  const FeatureSet allowed = allowed_features(options);
  const unsigned minor = vulkan_minor(options.version);
  std::set<std::string_view> extensions;
  if (options.version == SpirvVersion::v1_4) {
    extensions = {"VK_KHR_spirv_1_4", "VK_KHR_shader_float_controls"};  // The one needs the other.
  }
  if (shader.prints && minor < 3) extensions.insert("VK_KHR_shader_non_semantic_info");
  for (const std::string& name : shader.features) {
    if (!allowed.contains(name)) {
      fail(ErrorCode::unsupported, "{}: it needs {}, which is not among the options' features{}",
           described.name, name, name.ends_with("Format") ? "; or give each image a format" : "");
    }
    const Feature& feature = find_feature(name);
    if (minor < feature.core_in) extensions.insert(feature.extension);
  }
  described.vulkan_version = 1U << 22 | minor << 12;
  described.features.assign(shader.features.begin(), shader.features.end());
  described.extensions.assign(extensions.begin(), extensions.end());
}

SpirvBinding describe_binding(const ir::Module& module, const ir::Param& param,
                              const spirv::Slot& slot) {
  SpirvBinding binding{param.name, slot.place, SpirvBindingKind::sampler, slot.read, slot.written};
  const ir::Type& type = module.type(param.value);
  if (slot.kind == SlotKind::buffer) {
    binding.kind = SpirvBindingKind::storage_buffer;
    const ir::Type* inner = &module.types[type.element];
    binding.element_bytes = inner->kind == ir::TypeKind::array
                                ? inner->stride
                                : static_cast<std::uint32_t>(module.types.size_of(type.element));
    while (inner->kind == ir::TypeKind::array) inner = &module.types[inner->element];
    if (inner->kind != ir::TypeKind::structure) binding.dtype = inner->scalar;
  } else if (slot.kind != SlotKind::sampler) {
    binding.kind = slot.kind == SlotKind::storage_image ? SpirvBindingKind::storage_image
                                                        : SpirvBindingKind::sampled_image;
    binding.dtype = type.scalar;
    binding.dimensions = type.count;
    binding.format = type.format;
  }
  return binding;
}

void describe_parameters(SpirvModule& described, const ir::Module& module,
                         const spirv::Interface& layout, std::span<const std::uint64_t> defaults) {
  for (std::size_t i = 0; i < module.params.size(); ++i) {
    const ir::Param& param = module.params[i];
    const spirv::Slot& slot = layout.slots[i];
    const DType type = module.type(param.value).scalar;
    if (slot.is_descriptor()) {
      described.bindings.push_back(describe_binding(module, param, slot));
    } else if (slot.kind == SlotKind::scalar) {
      described.scalars.push_back({param.name, type, slot.place});
    } else {
      described.constants.push_back(
          {param.name, type, slot.place, slot.place < defaults.size() ? defaults[slot.place] : 0});
    }
  }
  described.scalar_bytes = layout.scalar_bytes;
  if (!layout.scalars_in_buffer) return;
  described.scalar_binding = layout.descriptor_count;
  described.bindings.push_back({.name = ".scalars",
                                .binding = layout.descriptor_count,
                                .kind = SpirvBindingKind::storage_buffer,
                                .read = true,
                                .element_bytes = layout.scalar_bytes});
}

}  // namespace

DeviceInfo described_device(const SpirvOptions& options) {
  const spirv::Target target = target_for(options);
  return {.id = "the spirv target",
          .backend = "vulkan",
          .name = options.features ? "a GPU with the options' features" : "a desktop GPU",
          .architecture = text("Vulkan 1.{}", vulkan_minor(options.version)),
          .kind = DeviceKind::discrete_gpu,
          .memory_bytes = std::uint64_t{8} << 30,
          .max_buffer_bytes = std::uint64_t{1} << 30,
          .max_shared_bytes = target.max_shared_bytes,
          .max_group_threads = 1024,
          .max_group_size = {1024, 1024, 64},
          .subgroup_size = target.subgroup_size,
          .types = {target.types.begin(), target.types.end()}};
}

SpirvModule export_module(ir::Module module, const SpirvOptions& options,
                          std::span<const std::uint64_t> defaults) {
  if (module.level == ir::Level::tile) tile::lower_generic(module, described_device(options));
  const auto overlap = options.disjoint ? spirv::Overlap::none : spirv::Overlap::possible;
  spirv::Shader shader = spirv::write(module, target_for(options), overlap, defaults);
  const spirv::Interface& layout = shader.layout;

  SpirvModule described{
      .name = module.name,
      .words = std::move(shader.words),
      .group_size = {layout.group_size[0], layout.group_size[1], layout.group_size[2]},
      .subgroup_size = layout.subgroup_size,
      .full_subgroups = layout.full_subgroups};
  describe_parameters(described, module, layout, defaults);
  describe_needs(described, shader, options);
  return described;
}

}  // namespace wavekiln::vulkan
