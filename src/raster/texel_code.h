// The conversions of format.h as IR.
#pragma once

#include <functional>
#include <vector>

#include "passes/math/term.h"
#include "raster/format.h"

namespace wavekiln::raster {

using passes::math::Term;
using Terms = std::vector<Term>;

/// The four channels of the texel whose bytes are in these u32.
Terms decode(const Format& format, const Terms& words);
/// The u32 that hold a texel, of which the channels have the format's `scalar()`.
Terms encode(const Format& format, const Terms& channels);

/// An `if` that gives terms.
Terms choose(Term condition, const std::function<Terms()>& then,
             const std::function<Terms()>& otherwise);

inline Term min(Term a, passes::math::Operand auto b) { return a.apply(ir::Op::min, b); }
inline Term max(Term a, passes::math::Operand auto b) { return a.apply(ir::Op::max, b); }
inline Term floor(Term x) { return x.apply(ir::Op::floor); }

}  // namespace wavekiln::raster
