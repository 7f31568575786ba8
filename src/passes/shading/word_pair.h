// Arithmetic on a 64-bit integer that is held in two u32.
#pragma once

#include "passes/math/term.h"

namespace wavekiln::passes {

struct WordPair {
  math::Term low;
  math::Term high;
};

WordPair operator+(const WordPair& a, const WordPair& b);
WordPair operator-(const WordPair& a, const WordPair& b);
WordPair operator-(const WordPair& a);
WordPair operator*(const WordPair& a, const WordPair& b);

/// `count` is a u32 below 64.
WordPair shift_left(const WordPair& a, math::Term count);
WordPair shift_right(const WordPair& a, math::Term count, bool is_signed);

math::Term equal(const WordPair& a, const WordPair& b);
math::Term less(const WordPair& a, const WordPair& b, bool is_signed);
WordPair select(math::Term condition, const WordPair& yes, const WordPair& no);
/// Of a signed integer.
WordPair abs(const WordPair& a);

struct PairDivision {
  WordPair quotient;
  WordPair remainder;
};
/// `b` is not 0.
PairDivision divide(const WordPair& a, const WordPair& b, bool is_signed);

/// Rounds once, to f32 or f64.
math::Term to_float(const WordPair& a, bool is_signed, DType type);
/// `x` is an f32 or f64 within the integer's range.
WordPair truncate(math::Term x, bool is_signed);

}  // namespace wavekiln::passes
