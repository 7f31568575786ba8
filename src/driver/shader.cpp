// Shader modules, and what every stage's code goes through on its way from them.
#include "driver/shader.h"

#include <bit>
#include <cstring>

#include "driver/device.h"
#include "driver/subgroups.h"
#include "spirv/reader/limits.h"
#include "support/disk_cache.h"

namespace wavekiln::driver {
namespace {

struct ShaderModule : Object {
  explicit ShaderModule(const VkShaderModuleCreateInfo& info)
      : words(std::make_shared<std::vector<std::uint32_t>>(info.pCode,
                                                           info.pCode + info.codeSize / 4)) {}
  const std::shared_ptr<const std::vector<std::uint32_t>> words;
};

/// The same in every run, so that a report or a trace can be compared with the last.
std::string name_of(std::span<const std::uint32_t> words) {
  const CacheKey hash({{reinterpret_cast<const char*>(words.data()), words.size_bytes()}});
  return "shader " + hash.digits().substr(0, 8);
}

std::map<std::uint32_t, ir::Bits> constants_of(const VkSpecializationInfo* info) {
  static_assert(std::endian::native == std::endian::little);
  std::map<std::uint32_t, ir::Bits> constants;
  if (info == nullptr) return constants;
  for (const auto& [id, offset, size] : std::span(info->pMapEntries, info->mapEntryCount)) {
    std::memcpy(&constants[id], static_cast<const std::byte*>(info->pData) + offset,
                std::min(size, sizeof(ir::Bits)));
  }
  return constants;
}

ir::Stage stage_of(VkShaderStageFlagBits stage) {
  switch (stage) {
    case VK_SHADER_STAGE_COMPUTE_BIT: return ir::Stage::compute;
    case VK_SHADER_STAGE_VERTEX_BIT: return ir::Stage::vertex;
    case VK_SHADER_STAGE_FRAGMENT_BIT: return ir::Stage::fragment;
    default:
      refuse(VK_ERROR_FEATURE_NOT_PRESENT,
             "there are only compute, vertex and fragment shaders, and none of the stage {:#x}",
             static_cast<unsigned>(stage));
  }
}

/// Vulkan lets a driver ignore debugPrintfEXT.
void drop_prints(ir::Region& region) {
  std::erase_if(region.body, [](const ir::Inst& inst) { return inst.op == ir::Op::print; });
  for (ir::Inst& inst : region.body) std::ranges::for_each(inst.regions, drop_prints);
}

}  // namespace

WK_HANDLE(VkShaderModule, ShaderModule);

namespace {

/// A stage with no module has the code in its chain.
std::shared_ptr<const std::vector<std::uint32_t>> words_of(
    const VkPipelineShaderStageCreateInfo& stage) {
  if (stage.module != VK_NULL_HANDLE) return from(stage.module).words;
  const auto* const chained =
      find_in<VkShaderModuleCreateInfo>(stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO);
  if (chained == nullptr) refuse(VK_ERROR_UNKNOWN, "a stage has no shader module");
  return ShaderModule(*chained).words;
}

}  // namespace

// A fault that the checker has found must not then bring the application down.
ShaderSource::ShaderSource(const Device& device, const VkPipelineShaderStageCreateInfo& stage,
                           VkPipelineLayout layout)
    : words(words_of(stage)),
      options{.name = name_of(*words),
              .stage = stage_of(stage.stage),
              .entry_point = stage.pName,
              .constants = constants_of(stage.pSpecializationInfo),
              .tables_in_buffers = true,
              .device_addresses = true,
              .bound_images = spirv::reader::BoundImages{}},
      layouts(from(layout).sets),
      robust(device.enables("robustBufferAccess") || device.checks),
      addresses(&device.addresses) {
  if (options.stage == ir::Stage::compute) options.subgroup_size = subgroup_size_for(stage);
  if (options.stage == ir::Stage::fragment) options.subgroup_size = subgroup_sizes().usual;
  for (std::uint32_t set = 0; set < layouts.size(); ++set) {
    for (const auto& [number, binding] : layouts[set]->bindings) {
      options.descriptor_counts[{set, number}] = binding.is_inline() ? 1 : binding.count;
      // The checker cannot follow a table.
      const bool checked =
          device.checks && binding.count <= spirv::reader::limits::descriptors_in_array;
      if (binding.has_table && !checked) options.descriptor_tables.emplace(set, number);
    }
  }
}

Parameters prepare(spirv::reader::Translation& read, const SetLayouts& layouts, bool robust,
                   bool leaves_loads) {
  Parameters parameters(read, layouts);
  drop_prints(read.module.body);
  if (!robust) return parameters;
  std::vector<std::size_t> unguarded = spirv::reader::unbounded_parameters(read);
  // An image's code keeps inside it in any case.
  for (std::size_t i = 0; i < read.sources.size(); ++i) {
    if (read.sources[i].kind == spirv::reader::Source::Kind::image) unguarded.push_back(i);
  }
  parameters.add_lengths(passes::guard_accesses(
      read.module,
      {.reports = false, .unbounded = std::move(unguarded), .leaves_loads = leaves_loads}));
  return parameters;
}

VkResult api::create_shader_module(VkDevice, const VkShaderModuleCreateInfo* info,
                                   const VkAllocationCallbacks*, VkShaderModule* module) {
  return create(module, *info);
}

void api::destroy_shader_module(VkDevice, VkShaderModule module, const VkAllocationCallbacks*) {
  destroy(module);
}

}  // namespace wavekiln::driver
