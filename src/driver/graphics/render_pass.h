// A render pass is a list of renderings, one for each subpass. Each is finished before the next
// begins, so dependencies need no attention and an input attachment is an image like any other.
#pragma once

#include <array>
#include <vector>

#include "driver/object.h"

namespace wavekiln::driver {

struct RenderPass : Object {
  /// What a subpass does with one plane of an attachment.
  struct Target {
    std::uint32_t attachment = VK_ATTACHMENT_UNUSED;
    std::uint32_t resolve = VK_ATTACHMENT_UNUSED;
    bool is_cleared = false;
    std::uint32_t cleared_views = 0;  ///< Those that no earlier subpass has used.
    bool is_kept = true;
  };
  struct Subpass {
    std::vector<Target> colors;
    Target depth;
    Target stencil;
    /// The depth and the stencil of a resolve attachment, where nothing is resolved into them.
    std::array<Target, 2> unresolved;
    std::uint32_t views = 0;
    bool reads_cleared = false;  ///< An input attachment is one that it clears.
  };

  explicit RenderPass(const VkRenderPassCreateInfo2& info);

  std::vector<Subpass> subpasses;
};
WK_HANDLE(VkRenderPass, RenderPass);

}  // namespace wavekiln::driver
