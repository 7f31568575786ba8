// Framebuffers, and the commands that go through a render pass's subpasses.
#include "driver/command_buffer.h"
#include "driver/graphics/render_pass.h"
#include "driver/graphics/rendering.h"

namespace wavekiln::driver {
namespace {

struct Framebuffer : Object {
  explicit Framebuffer(const VkFramebufferCreateInfo& info) : layers(info.layers) {
    if ((info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT) == 0)
      views = copy_of(info.pAttachments, info.attachmentCount);
  }

  const std::uint32_t layers;
  std::vector<VkImageView> views;
};

}  // namespace

WK_HANDLE(VkFramebuffer, Framebuffer);

/// A render pass that is being recorded.
struct PassInstance {
  void begin_next_subpass(VkCommandBuffer commands) {
    const RenderPass::Subpass& subpass = pass.subpasses.at(next++);
    const auto view = [&](std::uint32_t attachment) -> VkImageView {
      return attachment != VK_ATTACHMENT_UNUSED ? views.at(attachment) : VK_NULL_HANDLE;
    };
    const auto add = [&](Rendering& rendering, unsigned plane, const RenderPass::Target& target) {
      rendering.attach(plane, view(target.attachment), view(target.resolve), target.is_kept);
      // An aspect that the format lacks may ask for a clear and have no value.
      if (target.is_cleared && target.attachment < clear_values.size())
        rendering.clear(plane, clear_values[target.attachment], target.cleared_views);
    };
    // These have another number of samples, so their clears are a rendering of their own.
    for (unsigned i = 0; i < subpass.unresolved.size(); ++i) {
      if (!subpass.unresolved[i].is_cleared) continue;
      Rendering clearing(area, layers, subpass.views);
      add(clearing, render::depth_plane + i, subpass.unresolved[i]);
      clearing.record(commands, /*shows_clears=*/false);
      api::cmd_end_rendering(commands);
    }
    Rendering rendering(area, layers, subpass.views);
    for (unsigned i = 0; i < subpass.colors.size(); ++i) add(rendering, i, subpass.colors[i]);
    add(rendering, render::depth_plane, subpass.depth);
    add(rendering, render::stencil_plane, subpass.stencil);
    rendering.record(commands, subpass.reads_cleared);
  }

  const RenderPass& pass;
  VkRect2D area;
  std::uint32_t layers;
  std::vector<VkImageView> views;
  std::vector<VkClearValue> clear_values;
  std::size_t next = 0;
};

VkResult api::create_framebuffer(VkDevice, const VkFramebufferCreateInfo* info,
                                 const VkAllocationCallbacks*, VkFramebuffer* framebuffer) {
  return create(framebuffer, *info);
}

void api::destroy_framebuffer(VkDevice, VkFramebuffer framebuffer, const VkAllocationCallbacks*) {
  destroy(framebuffer);
}

void api::cmd_begin_render_pass2(VkCommandBuffer commands, const VkRenderPassBeginInfo* info,
                                 const VkSubpassBeginInfo*) {
  const Framebuffer& framebuffer = from(info->framebuffer);
  const auto* const late = find_in<VkRenderPassAttachmentBeginInfo>(
      info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  const bool has_late = late != nullptr && late->attachmentCount != 0;
  from(commands).pass = std::make_shared<PassInstance>(PassInstance{
      from(info->renderPass), info->renderArea, framebuffer.layers,
      has_late ? copy_of(late->pAttachments, late->attachmentCount) : framebuffer.views,
      copy_of(info->pClearValues, info->pClearValues != nullptr ? info->clearValueCount : 0)});
  from(commands).pass->begin_next_subpass(commands);
}

void api::cmd_next_subpass2(VkCommandBuffer commands, const VkSubpassBeginInfo*,
                            const VkSubpassEndInfo*) {
  if (!from(commands).pass) refuse(VK_ERROR_UNKNOWN, "no render pass has begun");
  cmd_end_rendering(commands);
  from(commands).pass->begin_next_subpass(commands);
}

void api::cmd_end_render_pass2(VkCommandBuffer commands, const VkSubpassEndInfo*) {
  cmd_end_rendering(commands);
  from(commands).pass.reset();
}

void api::cmd_begin_render_pass(VkCommandBuffer commands, const VkRenderPassBeginInfo* info,
                                VkSubpassContents) {
  cmd_begin_render_pass2(commands, info, nullptr);
}

void api::cmd_next_subpass(VkCommandBuffer commands, VkSubpassContents) {
  cmd_next_subpass2(commands, nullptr, nullptr);
}

void api::cmd_end_render_pass(VkCommandBuffer commands) { cmd_end_render_pass2(commands, nullptr); }

}  // namespace wavekiln::driver
