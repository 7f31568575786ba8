// Binding what a compute shader reads, and dispatching it.
#include "driver/command_buffer.h"
#include "driver/memory.h"
#include "driver/pipeline.h"

namespace wavekiln::driver {
namespace {

void dispatch(Execution& run, const Grid& grid) {
  if (run.pipeline == nullptr) refuse(VK_ERROR_UNKNOWN, "a dispatch has no pipeline bound");
  run.pipeline->dispatch(run, grid);
}

}  // namespace

void api::cmd_bind_pipeline(VkCommandBuffer commands, VkPipelineBindPoint, VkPipeline pipeline) {
  from(commands).record([bound = pointer_to(pipeline)](Execution& run) { run.pipeline = bound; });
}

void api::cmd_bind_descriptor_sets(VkCommandBuffer commands, VkPipelineBindPoint, VkPipelineLayout,
                                   std::uint32_t first, std::uint32_t count,
                                   const VkDescriptorSet* sets, std::uint32_t,
                                   const std::uint32_t* offsets) {
  for (std::uint32_t i = 0; i < count; ++i) {
    const DescriptorSet& set = from(sets[i]);
    const std::uint32_t dynamic = set.layout->dynamic_offsets;
    from(commands).record([index = first + i, descriptors = &set.descriptors,
                           own = copy_of(offsets, dynamic)](Execution& run) {
      run.bindings.sets.at(index) = {descriptors, own};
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
  if ((stages & VK_SHADER_STAGE_COMPUTE_BIT) == 0) return;
  from(commands).record(
      [offset, bytes = copy_of(static_cast<const std::byte*>(values), size)](Execution& run) {
        std::ranges::copy(bytes, run.bindings.push_constants.begin() + offset);
      });
}

void api::cmd_dispatch_base(VkCommandBuffer commands, std::uint32_t first_x, std::uint32_t first_y,
                            std::uint32_t first_z, std::uint32_t x, std::uint32_t y,
                            std::uint32_t z) {
  from(commands).record([grid = Grid{{x, y, z}, {first_x, first_y, first_z}}](Execution& run) {
    dispatch(run, grid);
  });
}

void api::cmd_dispatch(VkCommandBuffer commands, std::uint32_t x, std::uint32_t y,
                       std::uint32_t z) {
  cmd_dispatch_base(commands, 0, 0, 0, x, y, z);
}

void api::cmd_dispatch_indirect(VkCommandBuffer commands, VkBuffer buffer, VkDeviceSize offset) {
  from(commands).record([counts = from(buffer).range(offset, sizeof(ir::Size3))](Execution& run) {
    Grid grid{};
    std::ranges::copy(counts, reinterpret_cast<std::byte*>(grid.groups.data()));
    dispatch(run, grid);
  });
}

}  // namespace wavekiln::driver
