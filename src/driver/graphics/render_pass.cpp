// Works out, when a render pass is made, in which subpass each load and store operation falls.
#include "driver/graphics/render_pass.h"

#include <deque>

#include "driver/call.h"
#include "render/state.h"

namespace wavekiln::driver {
namespace {

const VkSubpassDescriptionDepthStencilResolve* depth_resolve_of(
    const VkSubpassDescription2& subpass) {
  const auto* const found = find_in<VkSubpassDescriptionDepthStencilResolve>(
      subpass.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
  return found != nullptr && found->pDepthStencilResolveAttachment != nullptr ? found : nullptr;
}

bool names(const VkAttachmentReference2* references, std::uint32_t count,
           std::uint32_t attachment) {
  return references != nullptr && std::ranges::count(std::span(references, count), attachment,
                                                     &VkAttachmentReference2::attachment) != 0;
}

bool reads(const VkSubpassDescription2& subpass, std::uint32_t attachment) {
  return names(subpass.pInputAttachments, subpass.inputAttachmentCount, attachment);
}

bool uses(const VkSubpassDescription2& subpass, std::uint32_t attachment) {
  const auto* const resolve = depth_resolve_of(subpass);
  return reads(subpass, attachment) ||
         names(subpass.pColorAttachments, subpass.colorAttachmentCount, attachment) ||
         names(subpass.pResolveAttachments, subpass.colorAttachmentCount, attachment) ||
         names(subpass.pDepthStencilAttachment, 1, attachment) ||
         (resolve != nullptr && names(resolve->pDepthStencilResolveAttachment, 1, attachment));
}

RenderPass::Target target_of(const VkRenderPassCreateInfo2& info, std::uint32_t index,
                             std::uint32_t attachment, bool is_stencil) {
  if (attachment == VK_ATTACHMENT_UNUSED) return {};
  if (attachment >= info.attachmentCount) {
    refuse(VK_ERROR_UNKNOWN, "subpass {} uses attachment {}, but there are {}", index, attachment,
           info.attachmentCount);
  }
  const VkAttachmentDescription2& given = info.pAttachments[attachment];
  const std::uint32_t views = info.pSubpasses[index].viewMask;
  std::uint32_t fresh = std::max(views, 1U);
  bool is_used_later = (given.flags & VK_ATTACHMENT_DESCRIPTION_MAY_ALIAS_BIT) != 0;
  for (std::uint32_t i = 0; i < info.subpassCount; ++i) {
    if (!uses(info.pSubpasses[i], attachment)) continue;
    if (i < index) fresh &= ~std::max(info.pSubpasses[i].viewMask, 1U);
    is_used_later |= i > index;
  }
  const VkAttachmentLoadOp load = is_stencil ? given.stencilLoadOp : given.loadOp;
  const VkAttachmentStoreOp store = is_stencil ? given.stencilStoreOp : given.storeOp;
  return {.attachment = attachment,
          .is_cleared = fresh != 0 && load == VK_ATTACHMENT_LOAD_OP_CLEAR,
          .cleared_views = fresh & views,
          .is_kept = is_used_later || store != VK_ATTACHMENT_STORE_OP_DONT_CARE};
}

RenderPass::Subpass subpass_of(const VkRenderPassCreateInfo2& info, std::uint32_t index) {
  const VkSubpassDescription2& given = info.pSubpasses[index];
  if (given.colorAttachmentCount > render::most_colors) {
    refuse(VK_ERROR_UNKNOWN, "subpass {} has {} colour attachments; the most is {}", index,
           given.colorAttachmentCount, render::most_colors);
  }
  RenderPass::Subpass subpass{.views = given.viewMask};
  const auto target = [&](const VkAttachmentReference2& reference, bool is_stencil) {
    const RenderPass::Target made = target_of(info, index, reference.attachment, is_stencil);
    subpass.reads_cleared |= made.is_cleared && reads(given, made.attachment);
    return made;
  };
  for (std::uint32_t i = 0; i < given.colorAttachmentCount; ++i) {
    subpass.colors.push_back(target(given.pColorAttachments[i], false));
    if (given.pResolveAttachments != nullptr)
      subpass.colors.back().resolve = given.pResolveAttachments[i].attachment;
  }
  if (given.pDepthStencilAttachment == nullptr) return subpass;
  subpass.depth = target(*given.pDepthStencilAttachment, false);
  subpass.stencil = target(*given.pDepthStencilAttachment, true);
  if (const auto* const resolve = depth_resolve_of(given)) {
    const std::uint32_t attachment = resolve->pDepthStencilResolveAttachment->attachment;
    for (const bool is_stencil : {false, true}) {
      if ((is_stencil ? resolve->stencilResolveMode : resolve->depthResolveMode) !=
          VK_RESOLVE_MODE_NONE) {
        (is_stencil ? subpass.stencil : subpass.depth).resolve = attachment;
      } else {
        subpass.unresolved[is_stencil ? 1 : 0] = target_of(info, index, attachment, is_stencil);
      }
    }
  }
  return subpass;
}

}  // namespace

RenderPass::RenderPass(const VkRenderPassCreateInfo2& info) {
  for (std::uint32_t i = 0; i < info.subpassCount; ++i) subpasses.push_back(subpass_of(info, i));
}

VkResult api::create_render_pass2(VkDevice, const VkRenderPassCreateInfo2* info,
                                  const VkAllocationCallbacks*, VkRenderPass* pass) {
  return create(pass, *info);
}

VkResult api::create_render_pass(VkDevice, const VkRenderPassCreateInfo* info,
                                 const VkAllocationCallbacks*, VkRenderPass* pass) {
  std::vector<VkAttachmentDescription2> attachments;
  for (const VkAttachmentDescription& old : std::span(info->pAttachments, info->attachmentCount)) {
    attachments.push_back({{},
                           nullptr,
                           old.flags,
                           old.format,
                           old.samples,
                           old.loadOp,
                           old.storeOp,
                           old.stencilLoadOp,
                           old.stencilStoreOp});
  }
  std::deque<std::vector<VkAttachmentReference2>> lists;
  const auto newer = [&](const VkAttachmentReference* old, std::uint32_t count) {
    auto& list = lists.emplace_back();
    for (std::uint32_t i = 0; old != nullptr && i < count; ++i)
      list.push_back({.attachment = old[i].attachment});
    return list.empty() ? nullptr : list.data();
  };
  const auto* const views = find_in<VkRenderPassMultiviewCreateInfo>(
      info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_MULTIVIEW_CREATE_INFO);
  std::vector<VkSubpassDescription2> subpasses;
  for (std::uint32_t i = 0; i < info->subpassCount; ++i) {
    const VkSubpassDescription& old = info->pSubpasses[i];
    subpasses.push_back(
        {.viewMask = views != nullptr && i < views->subpassCount ? views->pViewMasks[i] : 0,
         .inputAttachmentCount = old.inputAttachmentCount,
         .pInputAttachments = newer(old.pInputAttachments, old.inputAttachmentCount),
         .colorAttachmentCount = old.colorAttachmentCount,
         .pColorAttachments = newer(old.pColorAttachments, old.colorAttachmentCount),
         .pResolveAttachments = newer(old.pResolveAttachments, old.colorAttachmentCount),
         .pDepthStencilAttachment = newer(old.pDepthStencilAttachment, 1)});
  }
  return create(pass, VkRenderPassCreateInfo2{.attachmentCount = info->attachmentCount,
                                              .pAttachments = attachments.data(),
                                              .subpassCount = info->subpassCount,
                                              .pSubpasses = subpasses.data()});
}

void api::destroy_render_pass(VkDevice, VkRenderPass pass, const VkAllocationCallbacks*) {
  destroy(pass);
}

// Any area is as good as any other.

void api::get_render_area_granularity(VkDevice, VkRenderPass, VkExtent2D* granularity) {
  *granularity = {1, 1};
}

void api::get_rendering_area_granularity(VkDevice, const VkRenderingAreaInfo*,
                                         VkExtent2D* granularity) {
  *granularity = {1, 1};
}

}  // namespace wavekiln::driver
