// How one value differs between the lanes of a vector, and what integer arithmetic makes of that.
#pragma once

#include <vector>

#include "ir/evaluate.h"

namespace wavekiln::simd {

using Offsets = std::vector<std::int64_t>;

/// Unless it is varying, a value is a base plus a constant offset in every lane that is on,
/// wrapping as its type does. The base is what the same instruction gives for its operands' bases,
/// so lane 0's offset is 0. Only 32- and 64-bit integers have offsets or known bits. The default
/// fits any value from outside the vectorised code.
struct Shape {
  bool varying = false;
  Offsets offsets;     ///< Empty if all are 0.
  unsigned known = 0;  ///< So many low bits of the base are those of `low`.
  ir::Bits low = 0;    ///< Its other bits are 0.

  [[nodiscard]] bool uniform() const { return !varying && offsets.empty(); }
  bool operator==(const Shape&) const = default;
};

enum class Certainty : std::uint8_t {
  proved,
  /// Assumes that no index wraps, is clamped or straddles a boundary within a vector, as is true
  /// away from the edges of the data. Code that uses such a shape must test it first.
  likely,
};

Shape constant_shape(DType type, ir::Bits bits);

/// A shape that fits the values of both.
Shape join(const Shape& a, const Shape& b);

/// Of an element-wise `op` on integers of `type`, neither of them varying. An operation with one
/// operand is given it twice.
Shape integer_shape(ir::Op op, DType type, DType result, Shape a, Shape b, Certainty certainty);

}  // namespace wavekiln::simd
