// A state leaves out whatever would change no code, so that fewer variants are compiled.
#include "driver/image/views.h"

#include <bit>

#include "driver/call.h"
#include "driver/image/image.h"
#include "driver/memory.h"

namespace wavekiln::driver {
namespace {

using raster::Swizzle;

Swizzle swizzle_of(VkComponentSwizzle given, Swizzle identity) {
  switch (given) {
    case VK_COMPONENT_SWIZZLE_ZERO: return Swizzle::zero;
    case VK_COMPONENT_SWIZZLE_ONE: return Swizzle::one;
    case VK_COMPONENT_SWIZZLE_R: return Swizzle::red;
    case VK_COMPONENT_SWIZZLE_G: return Swizzle::green;
    case VK_COMPONENT_SWIZZLE_B: return Swizzle::blue;
    case VK_COMPONENT_SWIZZLE_A: return Swizzle::alpha;
    default: return identity;
  }
}

raster::Color border_of(VkBorderColor border) {
  constexpr auto one = std::bit_cast<std::uint32_t>(1.0F);
  switch (border) {
    case VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK: return {0, 0, 0, one};
    case VK_BORDER_COLOR_INT_OPAQUE_BLACK: return {0, 0, 0, 1};
    case VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE: return {one, one, one, one};
    case VK_BORDER_COLOR_INT_OPAQUE_WHITE: return {1, 1, 1, 1};
    default: return {};
  }
}

}  // namespace

ImageView::ImageView(const VkImageViewCreateInfo& info)
    : image(&from(info.image)), format(info.format), range(info.subresourceRange) {
  const ImageLayout& layout = image->layout;
  const bool volume = layout.volume && info.viewType == VK_IMAGE_VIEW_TYPE_3D;
  if (volume) range = {range.aspectMask, range.baseMipLevel, range.levelCount, 0, ~0U};
  if (layout.volume && !volume) range.levelCount = 1;  // Its slices are seen as layers.
  range = image->resolve(range);
  const auto [aspect, level, levels, layer, layers] = range;
  const raster::Format& texel = planes_of(format).of(aspect);
  if (texel.bytes != layout.planes.of(aspect).bytes) {
    refuse(VK_ERROR_UNKNOWN, "the view's texels have {} bytes, but the image's have {}",
           texel.bytes, layout.planes.of(aspect).bytes);
  }
  const std::uint64_t start = layout.texels_before(level, layer);
  for (std::uint32_t i = 0; i < levels; ++i)
    level_starts[i] = static_cast<std::uint32_t>(layout.texels_before(level + i, layer) - start);
  const auto [r, g, b, a] = info.components;
  const raster::Sides sides = layout.sides(level);
  view = {.state = {.format = texel,
                    .swizzle = {swizzle_of(r, Swizzle::red), swizzle_of(g, Swizzle::green),
                                swizzle_of(b, Swizzle::blue), swizzle_of(a, Swizzle::alpha)},
                    .mipmapped = levels > 1,
                    .volume = volume},
          .width = sides[0],
          .height = sides[1],
          .depth = layers,
          .levels = levels,
          .samples = layout.samples,
          .texels = image->address(aspect, level, layer),
          .bytes = (layout.texels_before(level + levels, 0) - start) * texel.bytes,
          .level_starts = level_starts.data()};
}

BufferView::BufferView(const VkBufferViewCreateInfo& info) {
  const raster::Format& format = planes_of(info.format).main;
  const std::span<std::byte> bytes = from(info.buffer).range(info.offset, info.range);
  if (format.bytes == 0 || bytes.size() < format.bytes) return;
  const std::size_t count = std::min<std::size_t>(bytes.size() / format.bytes, most_buffer_texels);
  view = {.state = {format},
          .width = static_cast<std::uint32_t>(count),
          .texels = bytes.data(),
          .bytes = count * format.bytes};
}

SamplerObject::SamplerObject(const VkSamplerCreateInfo& info) {
  using raster::Filtering;
  using raster::Wrap;
  sampler = {
      .state = {.magnify = static_cast<Filtering>(info.magFilter),
                .minify = static_cast<Filtering>(info.minFilter),
                .between_levels = static_cast<Filtering>(info.mipmapMode),
                .wrap = {static_cast<Wrap>(info.addressModeU), static_cast<Wrap>(info.addressModeV),
                         static_cast<Wrap>(info.addressModeW)},
                .unnormalized = info.unnormalizedCoordinates == VK_TRUE},
      .lod_bias = std::clamp(info.mipLodBias, -raster::largest_lod_bias, raster::largest_lod_bias),
      .min_lod = info.minLod,
      .max_lod = info.maxLod};
  raster::SamplerState& state = sampler.state;
  if (info.compareEnable == VK_TRUE)
    state.comparison = static_cast<raster::Comparison>(info.compareOp);
  if (std::ranges::count(state.wrap, Wrap::border) != 0) state.border = border_of(info.borderColor);
}

VkResult api::create_image_view(VkDevice, const VkImageViewCreateInfo* info,
                                const VkAllocationCallbacks*, VkImageView* view) {
  return create(view, *info);
}

void api::destroy_image_view(VkDevice, VkImageView view, const VkAllocationCallbacks*) {
  destroy(view);
}

VkResult api::create_buffer_view(VkDevice, const VkBufferViewCreateInfo* info,
                                 const VkAllocationCallbacks*, VkBufferView* view) {
  return create(view, *info);
}

void api::destroy_buffer_view(VkDevice, VkBufferView view, const VkAllocationCallbacks*) {
  destroy(view);
}

VkResult api::create_sampler(VkDevice, const VkSamplerCreateInfo* info,
                             const VkAllocationCallbacks*, VkSampler* sampler) {
  return create(sampler, *info);
}

void api::destroy_sampler(VkDevice, VkSampler sampler, const VkAllocationCallbacks*) {
  destroy(sampler);
}

}  // namespace wavekiln::driver
