// The IR's element-wise operations as logic and units.
#pragma once

#include "emit/verilog/graph.h"

namespace wavekiln::emit::verilog {

/// Means what `ir::evaluate` does, but for which NaN it gives. `operand` is the type of the last
/// operand. 16-bit floats are only moved, and converted to and from f32.
NodeId compute(Graph& graph, ir::Op op, DType operand, DType result, const Nodes& inputs);

}  // namespace wavekiln::emit::verilog
