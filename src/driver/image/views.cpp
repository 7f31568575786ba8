// A state leaves out whatever would change no code, so that fewer variants are compiled.
#include "driver/views.h"

#include <bit>

#include "driver/call.h"
#include "driver/image/image.h"
#include "driver/memory.h"
#include "render/programs.h"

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

std::array<Swizzle, 4> swizzle_of(const VkComponentMapping& given) {
  return {swizzle_of(given.r, Swizzle::red), swizzle_of(given.g, Swizzle::green),
          swizzle_of(given.b, Swizzle::blue), swizzle_of(given.a, Swizzle::alpha)};
}

/// All of a conversion is compiled from the view. Its chroma filter must be the sampler's own.
struct Conversion : Object {
  explicit Conversion(const VkSamplerYcbcrConversionCreateInfo& given) : info(given) {}
  const VkSamplerYcbcrConversionCreateInfo info;
};

raster::Color border_of(const VkSamplerCreateInfo& info) {
  constexpr auto one = std::bit_cast<std::uint32_t>(1.0F);
  const auto* const custom = find_in<VkSamplerCustomBorderColorCreateInfoEXT>(
      info.pNext, VK_STRUCTURE_TYPE_SAMPLER_CUSTOM_BORDER_COLOR_CREATE_INFO_EXT);
  switch (info.borderColor) {
    case VK_BORDER_COLOR_FLOAT_CUSTOM_EXT:
    case VK_BORDER_COLOR_INT_CUSTOM_EXT:
      return custom != nullptr ? std::bit_cast<raster::Color>(custom->customBorderColor)
                               : raster::Color{};
    case VK_BORDER_COLOR_FLOAT_OPAQUE_BLACK: return {0, 0, 0, one};
    case VK_BORDER_COLOR_INT_OPAQUE_BLACK: return {0, 0, 0, 1};
    case VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE: return {one, one, one, one};
    case VK_BORDER_COLOR_INT_OPAQUE_WHITE: return {1, 1, 1, 1};
    default: return {};
  }
}

}  // namespace

WK_HANDLE(VkSamplerYcbcrConversion, Conversion);

namespace {

/// From a level and a layer of a plane to its end.
std::span<std::byte> rest_of(const Image& image, VkImageAspectFlags aspect, std::uint32_t level,
                             std::uint32_t layer) {
  std::byte* const first = image.address(aspect, level, layer);
  return {first, image.address(aspect, 0, 0) + image.layout.bytes(aspect)};
}

/// Makes a view of an image's first plane one of luma and chroma.
void add_chroma(raster::View& view, const VkImageViewCreateInfo& info, std::uint32_t layer) {
  const Image& image = from(info.image);
  const Planes& planes = planes_of(info.format);
  if (planes.ycbcr != image.layout.planes.ycbcr || image.layout.levels != 1) {
    refuse(VK_ERROR_UNKNOWN,
           "a view of luma and chroma needs an image of its own format with one level");
  }
  raster::Ycbcr& ycbcr = view.state.ycbcr.emplace(planes.ycbcr.value());
  view.state.format = planes.sampled;
  view.width *= planes.block[0];
  view.chroma[0] = {view.texels, view.bytes};
  for (std::size_t i = 0; i < 2; ++i) {
    const VkImageAspectFlags aspect = VK_IMAGE_ASPECT_PLANE_1_BIT << i;
    if (planes.of(aspect).bytes != 0) view.chroma[i] = rest_of(image, aspect, 0, layer);
  }
  const auto* const named = find_in<VkSamplerYcbcrConversionInfo>(
      info.pNext, VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO);
  if (named == nullptr || named->conversion == VK_NULL_HANDLE) return;
  const VkSamplerYcbcrConversionCreateInfo& wanted = from(named->conversion).info;
  view.state.swizzle = swizzle_of(wanted.components);
  ycbcr.model = static_cast<raster::Ycbcr::Model>(wanted.ycbcrModel);
  ycbcr.narrow_range = wanted.ycbcrRange == VK_SAMPLER_YCBCR_RANGE_ITU_NARROW;
  if (wanted.chromaFilter == VK_FILTER_LINEAR) {
    ycbcr.cosited = {wanted.xChromaOffset == VK_CHROMA_LOCATION_COSITED_EVEN,
                     wanted.yChromaOffset == VK_CHROMA_LOCATION_COSITED_EVEN};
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
  const auto [given_aspect, level, levels, layer, layers] = range;
  const Planes& planes = planes_of(format);
  const VkImageAspectFlags aspect = planes.is_compressed() ? decoded_aspect : given_aspect;
  const raster::Format& texel = planes.in_view_of(aspect);
  if (texel.bytes != layout.planes.of(aspect).bytes) {
    refuse(VK_ERROR_UNKNOWN, "the view's texels have {} bytes, but the image's have {}",
           texel.bytes, layout.planes.of(aspect).bytes);
  }
  const std::uint64_t start = layout.elements_before(aspect, level, layer);
  for (std::uint32_t i = 0; i < levels; ++i) {
    level_starts[i] =
        static_cast<std::uint32_t>(layout.elements_before(aspect, level + i, layer) - start);
  }
  const raster::Sides sides = layout.sides(aspect, level);
  const render::Block block = render::host_block();
  view = {.state = {.format = texel,
                    .swizzle = swizzle_of(info.components),
                    .mipmapped = levels > 1,
                    .volume = volume,
                    .block_lanes = static_cast<std::uint8_t>(
                        block.width == 4 ? block.width * block.height : 0)},
          .width = sides[0],
          .height = sides[1],
          .depth = layers,
          .levels = levels,
          .samples = layout.samples,
          .texels = image->address(aspect, level, layer),
          .bytes = (layout.elements_before(aspect, level + levels, 0) - start) * texel.bytes +
                   raster::spare_bytes,
          .level_starts = &level_starts};
  // Halving the number of blocks would not give that of the next level.
  if (layout.planes.element_of(aspect) != std::array{1U, 1U} && levels > 1) {
    refuse(VK_ERROR_UNKNOWN, "a view of blocks or of chroma has one level, and not {}", levels);
  }
  if (planes.ycbcr && aspect == VK_IMAGE_ASPECT_COLOR_BIT) add_chroma(view, info, layer);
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
                .unnormalized = info.unnormalizedCoordinates == VK_TRUE,
                .anisotropic = info.anisotropyEnable == VK_TRUE && info.maxAnisotropy > 1,
                .seamless = (info.flags & VK_SAMPLER_CREATE_NON_SEAMLESS_CUBE_MAP_BIT_EXT) == 0,
                .first_level_only =
                    info.maxLod <= (info.mipmapMode == VK_SAMPLER_MIPMAP_MODE_NEAREST ? 0.5F : 0)},
      .lod_bias = std::clamp(info.mipLodBias, -raster::largest_lod_bias, raster::largest_lod_bias),
      .min_lod = info.minLod,
      .max_lod = info.maxLod,
      .max_anisotropy = std::clamp(info.maxAnisotropy, 1.0F, raster::largest_anisotropy)};
  raster::SamplerState& state = sampler.state;
  if (info.maxLod <= 0) state.minify = state.magnify;
  if (info.minLod > 0) state.magnify = state.minify;
  if (const auto* const reduction = find_in<VkSamplerReductionModeCreateInfo>(
          info.pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO)) {
    state.reduction = static_cast<raster::Reduction>(reduction->reductionMode);
  }
  if (info.compareEnable == VK_TRUE)
    state.comparison = static_cast<raster::Comparison>(info.compareOp);
  if (std::ranges::count(state.wrap, Wrap::border) != 0) state.border = border_of(info);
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

VkResult api::create_sampler_ycbcr_conversion(VkDevice,
                                              const VkSamplerYcbcrConversionCreateInfo* info,
                                              const VkAllocationCallbacks*,
                                              VkSamplerYcbcrConversion* conversion) {
  return create(conversion, *info);
}

void api::destroy_sampler_ycbcr_conversion(VkDevice, VkSamplerYcbcrConversion conversion,
                                           const VkAllocationCallbacks*) {
  destroy(conversion);
}

}  // namespace wavekiln::driver
