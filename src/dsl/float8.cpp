// Conversions of the 8-bit floats.
#include "passes/math/float8.h"

#include "dsl/elementwise.h"

namespace wavekiln::detail {
namespace {

using passes::math::Term;

Value record(Term (*function)(const Float8Format&, Term), unsigned fraction_bits, Value value,
             Location where) {
  dsl::Step step(where);
  return step.give(dsl::elementwise(step, {step.take(value)}, [&](const ir::Values& scalars) {
    return function(Float8Format(fraction_bits), {step, scalars[0]}).id();
  }));
}

}  // namespace

Value from_float8(unsigned fraction_bits, Value bits, Location where) {
  return record(passes::math::from_float8, fraction_bits, bits, where);
}

Value to_float8(unsigned fraction_bits, Value value, Location where) {
  return record(passes::math::to_float8, fraction_bits, value, where);
}

}  // namespace wavekiln::detail
