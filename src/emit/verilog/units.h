// The library's arithmetic modules, as a scheduler sees them.
#pragma once

#include <wavekiln/dtype.h>

#include <string>

#include "ir/opcodes.h"

namespace wavekiln::emit::verilog {

/// A module with the ports `clk`, `enable`, `a`, perhaps `b` and `c`, and `result`.
struct Unit {
  std::string module;
  std::string parameters;
  std::string name;      ///< Units of one name are alike, and a state machine has one of them.
  unsigned width = 0;    ///< Of the result.
  unsigned latency = 0;  ///< The stages that its file states.
  /// It has the parameter SERIAL, which makes it small and lets it hold one operation at a time.
  bool can_be_serial = false;
};

/// Bits in a circuit: a bool has one.
constexpr unsigned width_of(DType type) {
  return type == DType::boolean ? 1 : 8 * static_cast<unsigned>(size_of(type));
}

/// For `multiply`, `bit_count`, `leading_zeros`, and `divide`, which gives {remainder, quotient}.
Unit integer_unit(ir::Op op, DType type);
/// For `add`, `multiply`, `fma`, `divide`, `sqrt`, the four roundings, and `less`, which gives
/// {less, equal}.
Unit float_unit(ir::Op op, DType type);
/// Between two floats, or between an integer and f32 or f64.
Unit conversion_unit(DType from, DType to);

}  // namespace wavekiln::emit::verilog
