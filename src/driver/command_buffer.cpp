// Command pools, and the life of a command buffer.
#include "driver/command_buffer.h"

#include "driver/pool.h"

namespace wavekiln::driver {

WK_HANDLE(VkCommandPool, Pool<VkCommandBuffer>);

void CommandBuffer::reset() {
  commands_.clear();
  pass.reset();
  result_ = VK_SUCCESS;
}

void CommandBuffer::execute(Execution& run) const {
  // An application that ignored the result of vkEndCommandBuffer must not take part for the whole.
  if (result_ != VK_SUCCESS) refuse(result_, "a submitted command buffer holds a refused command");
  for (const Command& command : commands_) command(run);
  // They point into this command buffer, and to sets that may now be freed.
  run.compute.sets = run.graphics.sets = {};
  run.pipeline = nullptr;
}

VkResult api::create_command_pool(VkDevice, const VkCommandPoolCreateInfo*,
                                  const VkAllocationCallbacks*, VkCommandPool* pool) {
  return create(pool);
}

void api::destroy_command_pool(VkDevice, VkCommandPool pool, const VkAllocationCallbacks*) {
  destroy(pool);
}

VkResult api::reset_command_pool(VkDevice, VkCommandPool pool, VkCommandPoolResetFlags) {
  for (const auto& [handle, commands] : from(pool).members) commands->reset();
  return VK_SUCCESS;
}

// A pool keeps no memory of its own.
void api::trim_command_pool(VkDevice, VkCommandPool, VkCommandPoolTrimFlags) {}

VkResult api::allocate_command_buffers(VkDevice, const VkCommandBufferAllocateInfo* info,
                                       VkCommandBuffer* buffers) {
  return from(info->commandPool).allocate({buffers, info->commandBufferCount}, [](std::size_t) {
    return std::make_unique<CommandBuffer>();
  });
}

void api::free_command_buffers(VkDevice, VkCommandPool pool, std::uint32_t count,
                               const VkCommandBuffer* buffers) {
  from(pool).free({buffers, count});
}

VkResult api::reset_command_buffer(VkCommandBuffer commands, VkCommandBufferResetFlags) {
  from(commands).reset();
  return VK_SUCCESS;
}

VkResult api::begin_command_buffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo*) {
  return reset_command_buffer(commands, 0);
}

VkResult api::end_command_buffer(VkCommandBuffer commands) { return from(commands).result(); }

void api::cmd_execute_commands(VkCommandBuffer commands, std::uint32_t count,
                               const VkCommandBuffer* secondaries) {
  from(commands).record([all = copy_of(secondaries, count)](Execution& run) {
    for (VkCommandBuffer secondary : all) from(secondary).execute(run);
  });
}

// A group has one device.
void api::cmd_set_device_mask(VkCommandBuffer, std::uint32_t) {}

}  // namespace wavekiln::driver
