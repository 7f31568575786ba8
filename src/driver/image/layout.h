// Where an image's texels lie in its memory, which is the same for both tilings: as raster/view.h
// says, with the stencil's plane after the depth's.
#pragma once

#include "driver/image/formats.h"
#include "raster/transfer.h"

namespace wavekiln::driver {

class ImageLayout {
 public:
  /// Throws for a format or a size that the driver does not have. The total size is not checked.
  explicit ImageLayout(const VkImageCreateInfo& info);

  /// The last counts a volume's slices, or else the layers.
  [[nodiscard]] raster::Sides sides(std::uint32_t level) const;
  /// How many texels of its plane lie before a layer or a slice. `level` may be `levels`.
  [[nodiscard]] std::uint64_t texels_before(std::uint32_t level, std::uint32_t layer) const;
  /// The same in bytes, from the start of the image.
  [[nodiscard]] std::uint64_t offset(VkImageAspectFlags aspect, std::uint32_t level,
                                     std::uint32_t layer) const;
  [[nodiscard]] std::uint64_t bytes() const {
    return offset(VK_IMAGE_ASPECT_STENCIL_BIT, levels, 0);
  }

  const Planes& planes;
  const bool volume;
  const std::uint32_t levels;
  const std::uint32_t samples;

 private:
  raster::Sides sides_;
};

}  // namespace wavekiln::driver
