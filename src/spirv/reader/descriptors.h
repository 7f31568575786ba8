// Arrays of descriptors, and the two ways in which a computed index finds its element: a branch to
// code for each one, or a look-up in a table that a driver keeps.
#pragma once

#include <functional>

#include "spirv/reader/reader.h"

namespace wavekiln::spirv::reader {

/// Refuses an array that is too long to have code for each element, unless it has a table.
void check_descriptor_count(const Reader& reader, const ShaderBinding& resource,
                            std::uint64_t count);

using DescriptorAccess = std::function<Terms(Element)>;

/// Calls `access` with the element that `pointer` leads into, in as many branches as that takes. It
/// gives scalars of `results`, which are zeros for an index outside the array.
Terms with_descriptor(Reader& reader, const Pointer& pointer, const std::vector<DType>& results,
                      const DescriptorAccess& access);

// These are for an element that is looked up.
/// A u64.
Term look_up(Reader& reader, std::size_t resource, Element element, Source::Column column,
             raster::Argument argument = {});
/// What stands for the parameter of `type` that an element with a constant index would have.
ir::ValueId look_up_argument(Reader& reader, const Source& source, Element element,
                             raster::Argument argument, ir::TypeId type);
DescriptorState state_of(const Reader& reader, std::size_t resource, Element element);

}  // namespace wavekiln::spirv::reader
