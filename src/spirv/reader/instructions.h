// The families of instructions. Each function reads the current instruction; one that gives a bool
// first says whether the instruction is of its family.
#pragma once

#include "spirv/reader/reader.h"

namespace wavekiln::spirv::reader {

/// Reads all that stands before the functions, and fills in the description.
void read_declarations(Reader& reader);
/// Refuses the current instruction unless the options allow them.
void require_device_addresses(const Reader& reader);
bool read_type(Reader& reader);
bool read_constant(Reader& reader);

/// Inlines the entry point.
void read_code(Reader& reader);

bool read_arithmetic(Reader& reader);
bool read_composite(Reader& reader);
bool read_matrix(Reader& reader);
bool read_memory(Reader& reader);
bool read_pointer_operation(Reader& reader);
bool read_cooperative_matrix(Reader& reader);
bool read_atomic(Reader& reader);
bool read_subgroup(Reader& reader);
bool read_image(Reader& reader);
/// Lines, and the extended instructions of every set.
bool read_extended(Reader& reader);
void read_glsl(Reader& reader);
void read_printf(Reader& reader);

/// `block` holds the current instruction.
bool read_barrier(Reader& reader, const Block& block);
/// The IR has no barrier that waits for nobody. A memory barrier orders accesses only by way of an
/// atomic or a control barrier, so this makes those carry its order.
void settle_fences(Reader& reader);

// What several families need.

/// The same bits as scalars of another type, the low ones first.
Terms repack(const Terms& scalars, DType to);
/// For an f32, the 16 bits of the nearest f16 in a u32; and back. They need no 16-bit type.
Term half_bits(Term x);
Term from_half_bits(Term bits);

Term add_saturating(Term a, Term b);
/// A product that is kept from being fused if the current instruction is `precise`.
Term product(Reader& reader, Term a, Term b);
Term dot(Reader& reader, const Terms& a, const Terms& b);
/// Of a square matrix with `side` columns.
Term determinant(const Terms& matrix, std::size_t side);
Terms inverse(const Terms& matrix, std::size_t side);

}  // namespace wavekiln::spirv::reader
