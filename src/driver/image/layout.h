// Where an image's texels lie in its memory, which is the same for both tilings: as raster/view.h
// says, with one plane after the other unless they are disjoint.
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
  /// The same in the elements of a plane, which may be blocks.
  [[nodiscard]] raster::Sides sides(VkImageAspectFlags aspect, std::uint32_t level) const;
  /// How many elements of its plane lie before a layer or a slice. `level` may be `levels`.
  [[nodiscard]] std::uint64_t elements_before(VkImageAspectFlags aspect, std::uint32_t level,
                                              std::uint32_t layer) const;
  /// The same in bytes, from the start of the image, or of the plane if that is disjoint.
  [[nodiscard]] std::uint64_t offset(VkImageAspectFlags aspect, std::uint32_t level,
                                     std::uint32_t layer) const;
  /// Of one plane, with the spare bytes that follow it.
  [[nodiscard]] std::uint64_t bytes(VkImageAspectFlags aspect) const;
  [[nodiscard]] std::uint64_t bytes() const;

  const Planes& planes;
  const bool volume;
  const bool disjoint;  ///< Each plane is bound to memory on its own.
  const std::uint32_t levels;
  const std::uint32_t samples;

 private:
  raster::Sides sides_;
};

}  // namespace wavekiln::driver
