// Binding a pipeline of either kind, and what its shaders read.
#include "driver/pipeline.h"

#include "driver/command_buffer.h"

namespace wavekiln::driver {

void give_feedback(const void* chain, std::chrono::nanoseconds taken) {
  const auto* wanted = find_in<VkPipelineCreationFeedbackCreateInfo>(
      chain, VK_STRUCTURE_TYPE_PIPELINE_CREATION_FEEDBACK_CREATE_INFO);
  if (wanted == nullptr) return;
  *wanted->pPipelineCreationFeedback = {VK_PIPELINE_CREATION_FEEDBACK_VALID_BIT,
                                        static_cast<std::uint64_t>(taken.count())};
  std::fill_n(wanted->pPipelineStageCreationFeedbacks, wanted->pipelineStageCreationFeedbackCount,
              *wanted->pPipelineCreationFeedback);
}

void api::destroy_pipeline(VkDevice, VkPipeline pipeline, const VkAllocationCallbacks*) {
  destroy(pipeline);
}

void api::cmd_bind_pipeline(VkCommandBuffer commands, VkPipelineBindPoint, VkPipeline pipeline) {
  from(commands).record([bound = pointer_to(pipeline)](Execution& run) { bound->bind(run); });
}

void api::cmd_bind_descriptor_sets(VkCommandBuffer commands, VkPipelineBindPoint point,
                                   VkPipelineLayout, std::uint32_t first, std::uint32_t count,
                                   const VkDescriptorSet* sets, std::uint32_t,
                                   const std::uint32_t* offsets) {
  for (std::uint32_t i = 0; i < count; ++i) {
    const DescriptorSet& set = from(sets[i]);
    const std::uint32_t dynamic = set.layout->dynamic_offsets;
    from(commands).record(
        [point, index = first + i, owner = &set, own = copy_of(offsets, dynamic)](Execution& run) {
          run.bindings(point).sets.at(index) = {&owner->descriptors, own, owner};
        });
    offsets += dynamic;
  }
}

void api::cmd_push_constants(VkCommandBuffer commands, VkPipelineLayout, VkShaderStageFlags stages,
                             std::uint32_t offset, std::uint32_t size, const void* values) {
  if (offset > most_push_bytes || size > most_push_bytes - offset) {
    refuse(VK_ERROR_UNKNOWN, "{} bytes from {} on do not fit in the {} of push constants", size,
           offset, most_push_bytes);
  }
  from(commands).record(
      [stages, offset,
       bytes = copy_of(static_cast<const std::byte*>(values), size)](Execution& run) {
        if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) != 0)
          std::ranges::copy(bytes, run.compute.push_constants.begin() + offset);
        if ((stages & VK_SHADER_STAGE_ALL_GRAPHICS) != 0)
          std::ranges::copy(bytes, run.graphics.push_constants.begin() + offset);
      });
}

}  // namespace wavekiln::driver
