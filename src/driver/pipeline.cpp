// Shader modules, and making compute pipelines of them.
#include "driver/pipeline.h"

#include <bit>
#include <chrono>
#include <cstring>

#include "driver/device.h"
#include "driver/pipeline_cache.h"
#include "driver/subgroups.h"

namespace wavekiln::driver {
namespace {

struct ShaderModule : Object {
  explicit ShaderModule(const VkShaderModuleCreateInfo& info)
      : words(std::make_shared<std::vector<std::uint32_t>>(info.pCode,
                                                           info.pCode + info.codeSize / 4)) {}
  const std::shared_ptr<const std::vector<std::uint32_t>> words;
};

}  // namespace

WK_HANDLE(VkShaderModule, ShaderModule);

namespace {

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

ShaderSource source_of(const Device& device, const VkComputePipelineCreateInfo& info) {
  // A fault that the checker has found must not then bring the application down.
  ShaderSource source{.words = from(info.stage.module).words,
                      .layouts = from(info.layout).sets,
                      .robust = device.enables("robustBufferAccess") || device.checks,
                      .addresses = &device.addresses};
  source.options = {.name = name_of(*source.words),
                    .entry_point = info.stage.pName,
                    .constants = constants_of(info.stage.pSpecializationInfo),
                    .subgroup_size = subgroup_size_for(info.stage),
                    .tables_in_buffers = true,
                    .device_addresses = true};
  source.options.bound_images.emplace();
  for (std::uint32_t set = 0; set < source.layouts.size(); ++set) {
    for (const auto& [number, binding] : source.layouts[set]->bindings)
      source.options.descriptor_counts[{set, number}] = binding.is_inline() ? 1 : binding.count;
  }
  return source;
}

void give_feedback(const VkComputePipelineCreateInfo& info, std::chrono::nanoseconds taken) {
  const auto* wanted = find_in<VkPipelineCreationFeedbackCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
  if (wanted == nullptr) return;
  *wanted->pPipelineCreationFeedback = {VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT,
                                        static_cast<std::uint64_t>(taken.count())};
  std::fill_n(wanted->pPipelineStageCreationFeedbacks, wanted->pipelineStageCreationFeedbackCount,
              *wanted->pPipelineCreationFeedback);
}

VkResult create_pipeline(const Device& device, const VkComputePipelineCreateInfo& info,
                         PipelineCache* cache, VkPipeline* pipeline) try {
  // Even code that is in a cache is found only by reading and optimising the shader.
  if ((info.flags & VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT) != 0)
    return VK_PIPELINE_COMPILE_REQUIRED;
  const DefaultFloatMode mode;
  const auto start = std::chrono::steady_clock::now();
  create(pipeline, device, info, cache);
  give_feedback(info, std::chrono::steady_clock::now() - start);
  return VK_SUCCESS;
} catch (...) {
  return failed("vkCreateComputePipelines");
}

}  // namespace

Pipeline::Variant::Variant(spirv::reader::Translation read, const ShaderSource& source,
                           native::CodeStore* cache, bool checks)
    : states(read.images_used), program(std::move(read), source, cache) {
  if (checks) checker.emplace(source);
}

Pipeline::Pipeline(const Device& device, const VkComputePipelineCreateInfo& info,
                   native::CodeStore* cache)
    : source_(source_of(device, info)), checks_(device.checks) {
  spirv::reader::Translation read = spirv::reader::read(*source_.words, source_.options);
  images_ = {read, source_.layouts};
  if (images_.empty()) variants_.emplace_back(std::move(read), source_, cache, checks_);
}

Pipeline::Variant& Pipeline::variant_for(const Bindings& bindings) {
  if (images_.empty()) return variants_.front();
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find_if(
      variants_, [&](const Variant& variant) { return images_.have(variant.states, bindings); });
  if (found != variants_.end()) {
    variants_.splice(variants_.begin(), variants_, found);
    return *found;
  }
  // The application may have destroyed its cache by now, which leaves the one on disk.
  source_.options.bound_images = images_.states_in(bindings);
  return variants_.emplace_front(spirv::reader::read(*source_.words, source_.options), source_,
                                 nullptr, checks_);
}

void Pipeline::dispatch(Execution& run, const Grid& grid) {
  Variant& variant = variant_for(run.bindings);
  if (variant.checker) variant.checker->check(run.bindings, grid);
  variant.program.dispatch(run, grid);
}

VkResult api::create_shader_module(VkDevice, const VkShaderModuleCreateInfo* info,
                                   const VkAllocationCallbacks*, VkShaderModule* module) {
  return create(module, *info);
}

void api::destroy_shader_module(VkDevice, VkShaderModule module, const VkAllocationCallbacks*) {
  destroy(module);
}

VkResult api::create_compute_pipelines(VkDevice device, VkPipelineCache cache, std::uint32_t count,
                                       const VkComputePipelineCreateInfo* infos,
                                       const VkAllocationCallbacks*, VkPipeline* pipelines) {
  std::fill_n(pipelines, count, VK_NULL_HANDLE);
  VkResult worst = VK_SUCCESS;
  for (std::uint32_t i = 0; i < count; ++i) {
    const VkResult result =
        create_pipeline(from(device), infos[i], pointer_to(cache), &pipelines[i]);
    if (result == VK_SUCCESS) continue;
    if (worst >= VK_SUCCESS) worst = result;
    if ((infos[i].flags & VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT) != 0) break;
  }
  return worst;
}

void api::destroy_pipeline(VkDevice, VkPipeline pipeline, const VkAllocationCallbacks*) {
  destroy(pipeline);
}

}  // namespace wavekiln::driver
