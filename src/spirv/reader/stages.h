// What only vertex and fragment shaders have: ports, derivatives, and ways to drop a fragment.
#pragma once

#include "spirv/reader/reader.h"

namespace wavekiln::spirv::reader {

/// Makes `variable`, one of a thread's own, stand for the input or output that is being realised.
void connect_input(Reader& reader, const Pointer& variable);
void connect_output(Reader& reader, const Pointer& variable);

/// Realises the outputs that have a value even if the code never names them.
void initialise_outputs(Reader& reader);
/// Comes after the entry point's code.
void write_outputs(Reader& reader);

/// Refuses the current instruction in any other stage.
void require_fragment_stage(const Reader& reader);
/// The value of one of a fragment shader's inputs, wherever the builder stands.
Term port_value(Reader& reader, raster::Port port, DType type);
/// A thread variable of bool: whether the invocation is a helper by now.
ir::ValueId helper_flag(Reader& reader);
/// Of a float, along x or y.
Term derivative(Reader& reader, Term value, unsigned axis);

/// Derivatives and helper invocations.
bool read_fragment_operation(Reader& reader);
/// One of GLSL.std.450's `InterpolateAt` functions.
void read_interpolation(Reader& reader);

}  // namespace wavekiln::spirv::reader
