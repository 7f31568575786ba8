// Conversions between f32 and the 8-bit floats, which are held as u8.
#pragma once

#include "passes/math/term.h"
#include "support/float8.h"

namespace wavekiln::passes::math {

Term from_float8(const Float8Format& format, Term byte);
Term to_float8(const Float8Format& format, Term x);

}  // namespace wavekiln::passes::math
