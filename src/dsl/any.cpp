// Parameters whose element type the launch fixed.
#include <wavekiln/any.h>

#include "dsl/layout.h"
#include "dsl/tracer.h"

namespace wavekiln::detail {
namespace {

unsigned fraction_bits(DType float8) {
  return float8 == DType::f8e4m3 ? Float8E4M3::fraction_bits : Float8E5M2::fraction_bits;
}

/// Memory holds a bool as a u8, and so does a tile that is loaded or stored.
Value cast_between(DType from, DType to, Value value, Location where) {
  if (is_float8(from) && from == to) return value;
  if (is_float8(from)) value = from_float8(fraction_bits(from), value, where);
  if (is_float8(to)) return to_float8(fraction_bits(to), convert(DType::f32, value, where), where);
  return convert(to, value, where);
}

}  // namespace

DType AnyArgument::dtype(Location where) const {
  if (!type_) dsl::Step(where).refuse("no tensor was given for this parameter; ask given() first");
  return *type_;
}

void AnyArgument::require(DType type, Location where) const {
  if (dtype(where) == type) return;
  dsl::Step(where).refuse("this parameter holds {}, not {}", to_string(dtype(where)),
                          to_string(type));
}

Value AnyArgument::from_stored(DType to, Value value, Location where) const {
  return cast_between(dtype(where), to, value, where);
}

Value AnyArgument::to_stored(DType from, Value value, Location where) const {
  const Value converted = cast_between(from, dtype(where), value, where);
  return dtype(where) == DType::boolean ? convert(DType::u8, converted, where) : converted;
}

const Layout& AnyArgument::stored_layout(Location where) const {
  return dsl::scalar_layout(dtype(where) == DType::boolean ? DType::u8 : dtype(where));
}

}  // namespace wavekiln::detail
