// From a pointer to the IR's memory, and the loads and stores of units there.
#pragma once

#include <functional>

#include "spirv/reader/reader.h"

namespace wavekiln::spirv::reader {

/// Where scalars lie in the IR: in a variable of their own, or from an offset of an array on.
struct Place {
  ir::ValueId base = ir::no_value;
  DType unit{};  ///< What the memory is made of.
  Offset offset;
  std::uint64_t step = 1;             ///< By how much `offset` grows from one unit to the next.
  std::uint32_t alignment = 16;       ///< Of `base`, in bytes.
  ir::ValueId length = ir::no_value;  ///< In units, where no later pass can know it.
};

/// Of the scalar that `pointer` leads to. A buffer is seen as units of `wanted`, if that is given.
Place locate(Reader& reader, const Pointer& pointer, Element descriptor, bool writes,
             std::optional<DType> wanted = std::nullopt);
/// How many whole units a buffer has, as a u32.
Term units_in(Reader& reader, const Object& buffer, Element descriptor, DType unit);

/// What `run` gives where `inside` holds, and otherwise zeros.
Terms if_inside(Reader& reader, Term inside, const std::vector<DType>& results,
                const std::function<Terms()>& run);
/// Calls `access` with a pointer to `width` aligned units, unless they are beyond `Place::length`.
Terms at_units(Reader& reader, Place place, std::uint64_t units_further, std::uint32_t width,
               const std::vector<DType>& results,
               const std::function<Terms(ir::ValueId address)>& access);

Terms load_units(Reader& reader, const Place& place, std::uint64_t count);
void store_units(Reader& reader, const Place& place, const Terms& units);

}  // namespace wavekiln::spirv::reader
