// What a launch supplies: descriptors and push constants, and the parameters that stand for them.
#pragma once

#include "spirv/reader/reader.h"

namespace wavekiln::spirv::reader {

/// Notes the variables outside functions, and describes those that a launch supplies.
void declare_globals(Reader& reader, std::span<const Instruction* const> variables);

std::size_t add_parameter(Reader& reader, ir::TypeId type, std::string name, Source source);
/// The parameter that holds a buffer as an array of `scalar`. Unless `exact`, any scalar of that
/// size will do, which spares a parameter. The one after it holds its size.
std::size_t buffer_parameter(Reader& reader, const Object& buffer, std::uint32_t element,
                             DType scalar, bool exact = false);
/// An array of `scalar` at an address of the host, a u64. Any index may run on from there.
ir::ValueId memory_at(Reader& reader, Term address, DType scalar);
/// The parameter for an image or a sampler, which is made with `type` if there is none.
std::size_t handle_parameter(Reader& reader, const Object& handle, std::uint32_t element,
                             Source::Kind kind, ir::TypeId type);
/// A buffer is read-only only if none of its parameters is written through.
void settle_writes(Reader& reader);

/// The u32 that holds the byte at an offset of the push constants. `bytes` of them are wanted.
Term push_word(Reader& reader, const Offset& offset, std::size_t bytes);

/// Of the `Image` that stands for an image type.
std::uint32_t dimensions_of(const Type& image);
/// Nothing for the format Unknown, or for one that images cannot have.
std::optional<ImageFormat> format_of(const Type& image);

}  // namespace wavekiln::spirv::reader
