// What descriptors are written from: views of images and of buffers, and samplers.
#pragma once

#include "driver/object.h"
#include "raster/view.h"

namespace wavekiln::driver {

struct Image;

struct ImageView : Object {
  explicit ImageView(const VkImageViewCreateInfo& info);

  const Image* image;
  VkFormat format;
  VkImageSubresourceRange range;  ///< With its counts spelt out. A volume's layers are slices.
  raster::View view;
  raster::LevelStarts level_starts{};  ///< `view` points to them.
};
WK_HANDLE(VkImageView, ImageView);

struct BufferView : Object {
  explicit BufferView(const VkBufferViewCreateInfo& info);
  raster::View view;
};
WK_HANDLE(VkBufferView, BufferView);

struct SamplerObject : Object {
  explicit SamplerObject(const VkSamplerCreateInfo& info);
  raster::Sampler sampler;
};
WK_HANDLE(VkSampler, SamplerObject);

/// A null handle gives a view of no image.
template <class Handle>
raster::View view_of(Handle handle) {
  return handle == VK_NULL_HANDLE ? raster::View{} : from(handle).view;
}

inline raster::Sampler sampler_of(VkSampler handle) {
  return handle == VK_NULL_HANDLE ? raster::Sampler{} : from(handle).sampler;
}

}  // namespace wavekiln::driver
