// Loads and stores through a pointer, wherever it leads.
#pragma once

#include <functional>

#include "spirv/reader/reader.h"

namespace wavekiln::spirv::reader {

ir::Values load(Reader& reader, const Pointer& pointer);
void store(Reader& reader, const Pointer& pointer, const ir::Values& scalars);

/// With what the memory operands from `operand` on, if there are any, say of the access.
Pointer with_memory_operands(const Reader& reader, Pointer pointer, std::size_t operand);

/// Calls `update` with the IR's pointer to a scalar that is about to be changed, and gives what
/// that gives. It has the scalar's size. In a buffer it has the type `wanted`, if there is one.
Term update_scalar(Reader& reader, const Pointer& pointer, std::optional<DType> wanted,
                   const std::function<Term(ir::ValueId address)>& update);

}  // namespace wavekiln::spirv::reader
