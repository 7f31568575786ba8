// Dynamic rendering, and clears inside a rendering. A load operation's clear
// is a clear like any other: a tile that is wholly cleared is never loaded.
#include "driver/graphics/rendering.h"

#include <bit>

#include "driver/command_buffer.h"
#include "driver/graphics/drawing.h"
#include "driver/image/image.h"
#include "driver/views.h"

namespace wavekiln::driver {
namespace {

raster::Surface surface_of(VkImageView handle, unsigned plane) {
  if (handle == VK_NULL_HANDLE) return {};
  const ImageView& view = from(handle);
  const VkImageSubresourceRange& range = view.range;
  const Planes& planes = planes_of(view.format);
  // Of a depth and stencil attachment, Vulkan ignores which aspects the view has.
  VkImageAspectFlags aspect = range.aspectMask;
  if (plane == render::depth_plane) aspect = VK_IMAGE_ASPECT_DEPTH_BIT;
  if (plane == render::stencil_plane) aspect = VK_IMAGE_ASPECT_STENCIL_BIT;
  const raster::Format& format = planes.in_view_of(aspect);
  if (format.bytes == 0) return {};
  if (!std::has_single_bit(format.bytes)) {
    refuse(VK_ERROR_FORMAT_NOT_SUPPORTED, "VkFormat {} cannot be an attachment",
           static_cast<int>(view.format));
  }
  raster::Surface surface =
      view.image->surface({aspect, range.baseMipLevel, range.baseArrayLayer, range.layerCount});
  surface.format = format;
  return surface;
}

raster::Color color_of(unsigned plane, const VkClearValue& value) {
  if (plane < render::most_colors) return std::bit_cast<raster::Color>(value.color);
  const auto [depth, stencil] = value.depthStencil;
  return {plane == render::depth_plane ? std::bit_cast<std::uint32_t>(depth) : stencil & 0xFF};
}

void check_color(std::uint32_t index) {
  if (index < render::most_colors) return;
  refuse(VK_ERROR_UNKNOWN, "there is no colour attachment {}: the most are {}", index,
         render::most_colors);
}

}  // namespace

Rendering::Rendering(const VkRect2D& area, std::uint32_t layers, std::uint32_t views)
    : targets_{.area = rect_of(area),
               .layers = views != 0 ? static_cast<std::uint32_t>(std::bit_width(views)) : layers,
               .views = views} {}

void Rendering::attach(unsigned plane, VkImageView view, VkImageView resolve, bool is_kept) {
  render::Attachment& attachment = targets_.planes[plane];
  attachment.surface = surface_of(view, plane);
  if (attachment.surface.format.bytes == 0) return;
  attachment.resolve = surface_of(resolve, plane);
  attachment.is_kept = is_kept;
  targets_.samples = from(view).image->layout.samples;
  const unsigned resolved = attachment.resolve.format.bytes;
  if (resolved != 0 && resolved != attachment.surface.format.bytes)
    refuse(VK_ERROR_UNKNOWN, "an attachment is resolved into one of another format");
}

void Rendering::clear(unsigned plane, const VkClearValue& value, std::uint32_t views) {
  clears_.push_back({plane, color_of(plane, value), targets_.area, 0, targets_.layers, views});
}

void Rendering::record(VkCommandBuffer commands, bool shows_clears) {
  from(commands).record(
      [targets = targets_, clears = std::move(clears_), shows_clears](Execution& run) {
        drawing_of(run).begin(targets);
        drawing_of(run).clear(clears);
        if (shows_clears) run.finish_draws();
      });
}

void api::cmd_begin_rendering(VkCommandBuffer commands, const VkRenderingInfo* info) {
  Rendering rendering(info->renderArea, info->layerCount, info->viewMask);
  const bool resumes = (info->flags & VK_RENDERING_RESUMING_BIT) != 0;
  const bool suspends = (info->flags & VK_RENDERING_SUSPENDING_BIT) != 0;
  const auto add = [&](unsigned plane, const VkRenderingAttachmentInfo* given) {
    if (given == nullptr) return;
    const bool resolves = !suspends && given->resolveMode != VK_RESOLVE_MODE_NONE;
    rendering.attach(plane, given->imageView, resolves ? given->resolveImageView : VK_NULL_HANDLE,
                     suspends || given->storeOp != VK_ATTACHMENT_STORE_OP_DONT_CARE);
    if (!resumes && given->loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR)
      rendering.clear(plane, given->clearValue, info->viewMask);
  };
  for (std::uint32_t i = 0; i < info->colorAttachmentCount; ++i) {
    check_color(i);
    add(i, &info->pColorAttachments[i]);
  }
  add(render::depth_plane, info->pDepthAttachment);
  add(render::stencil_plane, info->pStencilAttachment);
  rendering.record(commands, false);
}

void api::cmd_end_rendering(VkCommandBuffer commands) {
  from(commands).record([](Execution& run) { drawing_of(run).end(); });
}

void api::cmd_clear_attachments(VkCommandBuffer commands, std::uint32_t count,
                                const VkClearAttachment* attachments, std::uint32_t rect_count,
                                const VkClearRect* rects) {
  std::vector<render::Clear> clears;
  for (const auto& [aspects, index, value] : std::span(attachments, count)) {
    const auto add = [&](unsigned plane) {
      for (const auto& [rect, first_layer, layers] : std::span(rects, rect_count))
        clears.push_back({plane, color_of(plane, value), rect_of(rect), first_layer, layers});
    };
    if ((aspects & VK_IMAGE_ASPECT_COLOR_BIT) != 0 && index < render::most_colors) add(index);
    if ((aspects & VK_IMAGE_ASPECT_DEPTH_BIT) != 0) add(render::depth_plane);
    if ((aspects & VK_IMAGE_ASPECT_STENCIL_BIT) != 0) add(render::stencil_plane);
  }
  from(commands).record(
      [clears = std::move(clears)](Execution& run) { drawing_of(run).clear(clears); });
}

}  // namespace wavekiln::driver
