// What the two ways of reading images share. images.cpp makes the IR's own image opcodes, and
// bound_images.cpp code for the views and samplers of `Options::bound_images`.
#pragma once

#include <functional>

#include "spirv/reader/reader.h"

namespace wavekiln::spirv::reader {

/// The operands of OpTypeImage.
struct ImageType {
  explicit ImageType(const Type& type)
      : dim(static_cast<spv::Dim>((*type.declaration)[2])),
        arrayed((*type.declaration)[4] != 0),
        multisampled((*type.declaration)[5] != 0),
        format(static_cast<spv::ImageFormat>((*type.declaration)[7])) {}

  /// Without the layers.
  [[nodiscard]] std::uint32_t axes() const {
    if (dim == spv::Dim::Dim3D) return 3;
    return dim == spv::Dim::Dim2D || dim == spv::Dim::Cube ? 2 : 1;
  }

  spv::Dim dim;
  bool arrayed;
  bool multisampled;
  spv::ImageFormat format;
};

/// Where an operand that is an image, with or without a sampler, was loaded from.
const Pointer& image_at(Reader& reader, std::size_t operand);
/// The same for the sampler of an operand that has one.
const Pointer& sampler_at(Reader& reader, std::size_t operand);
/// The type of the image that a pointer leads to.
const Type& image_type_of(const Pointer& pointer);
/// The first `count` components of an operand, converted to `type`.
Terms coordinates_at(Reader& reader, std::size_t operand, DType type, std::uint32_t count);
/// Gives as many of the channels as the result has.
void give_texel(Reader& reader, Terms texel);

/// Reads the current instruction, if it is one that accesses an image.
bool read_bound_image(Reader& reader);
/// `update_scalar` for a pointer to a texel.
Term update_texel(Reader& reader, const Pointer& pointer,
                  const std::function<Term(ir::ValueId address)>& update);

}  // namespace wavekiln::spirv::reader
