// The command's names for wavekiln/ops/elementwise.h.
#include "cli/operations/families.h"
#include "support/parse_number.h"

namespace wavekiln::cli {
namespace {

template <Tensor (*Function)(const Tensor&, const Output&)>
Operation unary(std::string_view name, std::string_view summary) {
  return {name, {{"A"}}, summary, {}, [](Call& call) { return Function(call[0], {call.out}); }};
}

template <Tensor (*Function)(const Tensor&, const Tensor&, const Output&)>
Operation binary(std::string_view name, std::string_view summary) {
  return {name, {{"A"}, {"B"}}, summary, {}, [](Call& call) {
            return Function(call[0], call[1], {call.out});
          }};
}

Tensor apply_scale(Call& call) {
  return scale(call[0], call.arguments.number("factor").value(), {call.out});
}

Tensor apply_saxpy(Call& call) {
  return saxpy(call.arguments.number("a").value(), call[0], call[1], {call.out});
}

/// A double would not hold every 64-bit integer.
Tensor apply_fill(Call& call) {
  const std::string value = call.arguments.word("value").value();
  if (is_integer(call[0].dtype())) {
    if (const auto whole = parse_number<std::int64_t>(value)) return fill(call[0], *whole);
    if (const auto large = parse_number<std::uint64_t>(value)) return fill(call[0], *large);
  }
  return fill(call[0], call.arguments.number("value").value());
}

Tensor apply_cast(Call& call) {
  return cast(call[0], call.arguments.type("dtype").value_or(call[0].dtype()), Output{call.out});
}

Tensor apply_gelu(Call& call) {
  return gelu(call[0], {call.arguments.flag("approximate"), call.out});
}

}  // namespace

std::vector<Operation> elementwise_operations() {
  return {
      binary<add>("add", "A + B; the inputs of these broadcast"),
      binary<sub>("sub", "A - B"),
      binary<mul>("mul", "A * B"),
      binary<div>("div", "A / B"),
      {"scale", {{"A"}}, "factor * A", {{"factor", Kind::number, "2"}}, apply_scale},
      {"saxpy", {{"X"}, {"Y"}}, "a * X + Y", {{"a", Kind::number, "2"}}, apply_saxpy},
      unary<copy>("copy", "A as it is"),
      {"fill",
       {{"A"}},
       "one value in A's shape and type",
       {{"value", Kind::number, "0"}},
       apply_fill},
      {"cast", {{"A"}}, "A converted on the device", {{"dtype", Kind::type}}, apply_cast},
      unary<relu>("relu", "max(A, 0)"),
      unary<sigmoid>("sigmoid", "1 / (1 + exp(-A))"),
      unary<tanh>("tanh", "the hyperbolic tangent"),
      {"gelu",
       {{"A"}},
       "with erf, or approximately with tanh",
       {flag_option("approximate")},
       apply_gelu},
      unary<silu>("silu", "A * sigmoid(A)"),
      binary<swiglu>("swiglu", "silu(A) * B"),
  };
}

}  // namespace wavekiln::cli
