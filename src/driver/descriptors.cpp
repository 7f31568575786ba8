// Making layouts, pools and sets. A pool takes from the heap, and so never runs out before it does.
#include "driver/descriptors.h"

#include "driver/call.h"
#include "driver/capabilities.h"
#include "driver/descriptor_table.h"
#include "driver/pool.h"
#include "driver/views.h"

namespace wavekiln::driver {

WK_HANDLE(VkDescriptorPool, Pool<VkDescriptorSet>);

/// Up to here, a branch for each element costs less than reaching them by address.
constexpr std::uint32_t longest_without_table = 8;

namespace {

VkDescriptorBindingFlags flags_of(const VkDescriptorSetLayoutCreateInfo& info,
                                  std::uint32_t index) {
  const auto* flags = find_in<VkDescriptorSetLayoutBindingFlagsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO);
  return flags != nullptr && index < flags->bindingCount ? flags->pBindingFlags[index] : 0;
}

}  // namespace

SetLayout::SetLayout(const VkDescriptorSetLayoutCreateInfo& info) {
  for (std::uint32_t i = 0; i < info.bindingCount; ++i) {
    const VkDescriptorSetLayoutBinding& given = info.pBindings[i];
    if (given.descriptorCount == 0) continue;
    if (given.descriptorCount > most_descriptors_in_a_set) {
      refuse(VK_ERROR_OUT_OF_DEVICE_MEMORY, "binding {} has {} descriptors, over the limit of {}",
             given.binding, given.descriptorCount, most_descriptors_in_a_set);
    }
    Binding& binding = bindings[given.binding] = {given.descriptorType, given.descriptorCount};
    const VkDescriptorBindingFlags own = flags_of(info, i);
    binding.has_variable_count = (own & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) != 0;
    binding.changes_in_use = (own & VK_DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING_BIT) != 0;
    binding.has_table = binding.count > longest_without_table && !binding.is_inline() &&
                        !binding.is_dynamic() &&
                        (info.flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT) == 0;
    // For other types the pointer may be anything.
    if ((binding.type == VK_DESCRIPTOR_TYPE_SAMPLER ||
         binding.type == VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER) &&
        given.pImmutableSamplers != nullptr) {
      for (VkSampler sampler : std::span(given.pImmutableSamplers, binding.count))
        binding.samplers.push_back(sampler_of(sampler));
    }
  }
  for (auto& [number, binding] : bindings) {
    binding.first = static_cast<std::uint32_t>(descriptors);
    binding.first_dynamic = dynamic_offsets;
    descriptors += binding.is_inline() ? 1 : binding.count;
    dynamic_offsets += binding.is_dynamic() ? binding.count : 0;
  }
}

PipelineLayout::PipelineLayout(const VkPipelineLayoutCreateInfo& info) {
  if (info.setLayoutCount > most_bound_sets) {
    refuse(VK_ERROR_UNKNOWN, "the layout has {} sets, and {} can be bound", info.setLayoutCount,
           most_bound_sets);
  }
  for (VkDescriptorSetLayout set : std::span(info.pSetLayouts, info.setLayoutCount))
    sets.push_back(from(set).layout);
}

DescriptorSet::DescriptorSet(std::shared_ptr<const SetLayout> of, std::uint32_t variable_count)
    : layout(std::move(of)) {
  for (const auto& [number, binding] : layout->bindings) {
    const std::uint32_t count = binding.has_variable_count ? variable_count : binding.count;
    if (count > binding.count) {
      refuse(VK_ERROR_OUT_OF_POOL_MEMORY, "{} descriptors are over the {} that binding {} may have",
             count, binding.count, number);
    }
    if (binding.is_inline()) {
      const std::span block(inline_blocks.emplace_back(count).data(), count);
      std::ranges::fill(block, std::byte{});
      descriptors.push_back({block, count});
      continue;
    }
    for (std::uint32_t i = 0; i < count; ++i)
      descriptors.push_back(
          {.sampler = binding.samplers.empty() ? raster::Sampler{} : binding.samplers[i]});
  }
  for (const auto& [number, binding] : layout->bindings) {
    if (!binding.has_table) continue;
    const std::uint32_t count = binding.has_variable_count ? variable_count : binding.count;
    tables[binding.first] =
        std::make_unique<DescriptorTable>(std::span(descriptors).subspan(binding.first, count));
  }
}

DescriptorSet::~DescriptorSet() = default;

void DescriptorSet::put(const SetLayout::Binding& binding, std::uint32_t element,
                        const Descriptor& descriptor) {
  std::unique_lock lock(mutex, std::defer_lock);
  if (binding.needs_lock()) lock.lock();
  descriptors.at(binding.first + element) = descriptor;
  if (binding.has_table) tables.at(binding.first)->refresh(element);
}

VkResult api::create_descriptor_set_layout(VkDevice, const VkDescriptorSetLayoutCreateInfo* info,
                                           const VkAllocationCallbacks*,
                                           VkDescriptorSetLayout* layout) {
  return create(layout, *info);
}

void api::destroy_descriptor_set_layout(VkDevice, VkDescriptorSetLayout layout,
                                        const VkAllocationCallbacks*) {
  destroy(layout);
}

void api::get_descriptor_set_layout_support(VkDevice, const VkDescriptorSetLayoutCreateInfo* info,
                                            VkDescriptorSetLayoutSupport* support) {
  const auto taken_by = [](const VkDescriptorSetLayoutBinding& binding) {
    const bool is_inline = binding.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
    return is_inline ? std::min(binding.descriptorCount, 1U) : binding.descriptorCount;
  };
  std::uint64_t descriptors = 0;
  for (const auto& binding : std::span(info->pBindings, info->bindingCount))
    descriptors += taken_by(binding);
  support->supported = descriptors <= most_descriptors_in_a_set ? VK_TRUE : VK_FALSE;
  if (auto* variable = find_in<VkDescriptorSetVariableDescriptorCountLayoutSupport>(
          support->pNext,
          VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_LAYOUT_SUPPORT)) {
    variable->maxVariableDescriptorCount = 0;
    for (std::uint32_t i = 0; i < info->bindingCount && support->supported != VK_FALSE; ++i) {
      if ((flags_of(*info, i) & VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT) == 0) continue;
      const VkDescriptorSetLayoutBinding& given = info->pBindings[i];
      variable->maxVariableDescriptorCount =
          given.descriptorType == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK
              ? most_inline_bytes
              : most_descriptors_in_a_set -
                    static_cast<std::uint32_t>(descriptors - given.descriptorCount);
    }
  }
}

VkResult api::create_pipeline_layout(VkDevice, const VkPipelineLayoutCreateInfo* info,
                                     const VkAllocationCallbacks*, VkPipelineLayout* layout) {
  return create(layout, *info);
}

void api::destroy_pipeline_layout(VkDevice, VkPipelineLayout layout, const VkAllocationCallbacks*) {
  destroy(layout);
}

VkResult api::create_descriptor_pool(VkDevice, const VkDescriptorPoolCreateInfo*,
                                     const VkAllocationCallbacks*, VkDescriptorPool* pool) {
  return create(pool);
}

void api::destroy_descriptor_pool(VkDevice, VkDescriptorPool pool, const VkAllocationCallbacks*) {
  destroy(pool);
}

VkResult api::reset_descriptor_pool(VkDevice, VkDescriptorPool pool, VkDescriptorPoolResetFlags) {
  from(pool).members.clear();
  return VK_SUCCESS;
}

VkResult api::allocate_descriptor_sets(VkDevice, const VkDescriptorSetAllocateInfo* info,
                                       VkDescriptorSet* sets) {
  const auto* counts = find_in<VkDescriptorSetVariableDescriptorCountAllocateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO);
  return from(info->descriptorPool).allocate({sets, info->descriptorSetCount}, [&](std::size_t i) {
    const bool has_count = counts != nullptr && i < counts->descriptorSetCount;
    return std::make_unique<DescriptorSet>(from(info->pSetLayouts[i]).layout,
                                           has_count ? counts->pDescriptorCounts[i] : 0);
  });
}

VkResult api::free_descriptor_sets(VkDevice, VkDescriptorPool pool, std::uint32_t count,
                                   const VkDescriptorSet* sets) {
  from(pool).free({sets, count});
  return VK_SUCCESS;
}

}  // namespace wavekiln::driver
