// The operations on each element alone, and those that only move elements.
#include <wavekiln/ops/elementwise.h>
#include <wavekiln/ops/indexing.h>
#include <wavekiln/ops/reductions.h>

#include "operation.h"

namespace wavekiln::python {
namespace {

void define_unary(nb::module_& module, const char* name,
                  Tensor (*operation)(const Tensor&, const Output&), const char* text) {
  define(
      module, name,
      [operation](Operand a, Option out) {
        return run(out, [&] { return operation(*a, {target(out)}); });
      },
      "a"_a, nb::kw_only(), optional("out"), text);
}

void define_binary(nb::module_& module, const char* name,
                   Tensor (*operation)(const Tensor&, const Tensor&, const Output&),
                   const char* text, const char* first = "a", const char* second = "b") {
  define(
      module, name,
      [operation](Operand a, Operand b, Option out) {
        return run(out, [&] { return operation(*a, *b, {target(out)}); });
      },
      nb::arg(first), nb::arg(second), nb::kw_only(), optional("out"), text);
}

void bind_copies(nb::module_& module) {
  define_unary(module, "copy", copy, "The same elements in other memory. a broadcasts to out.");
  define(
      module, "fill",
      [](Operand tensor, nb::handle value) {
        const detail::Literal number = required_number("fill", value, tensor->dtype());
        return run(&tensor, [&] { return detail::fill_with(tensor.writable("fill"), number); });
      },
      "target"_a, "value"_a, "Sets every element of target, and gives it back.");
  define(
      module, "cast",
      [](Operand a, nb::handle dtype, Option out) {
        const DType type = dtype_from(dtype);
        return run(out, [&] { return cast(*a, type, {target(out)}); });
      },
      "a"_a, "dtype"_a, nb::kw_only(), optional("out"), "Converts to another element type.");
  define(
      module, "transpose",
      [](Operand a, int first, int second, Option out) {
        return run(out, [&] { return transpose(*a, {first, second, target(out)}); });
      },
      "a"_a, "first"_a = -2, "second"_a = -1, nb::kw_only(), optional("out"),
      "A copy with two axes swapped.");
  define(
      module, "index_copy",
      [](Operand tensor, Operand indices, Operand source, int axis) {
        return run(&tensor, [&] {
          return index_copy(tensor.writable("index_copy"), *indices, *source, {axis});
        });
      },
      "target"_a, "indices"_a, "source"_a, nb::kw_only(), "axis"_a = 0,
      "Copies step i of source along axis to step indices[i] of target, and gives that back.");
}

}  // namespace

void bind_elementwise(nb::module_& module) {
  bind_copies(module);
  define_binary(module, "add", add, "a + b");
  define_binary(module, "sub", sub, "a - b");
  define_binary(module, "mul", mul, "a * b");
  define_binary(module, "div", div, "a / b, of integers too");
  define_binary(module, "swiglu", swiglu, "silu(gate) * up", "gate", "up");
  define_unary(module, "relu", relu, "max(a, 0)");
  define_unary(module, "sigmoid", sigmoid, "1 / (1 + exp(-a))");
  define_unary(module, "tanh", tanh, "The hyperbolic tangent.");
  define_unary(module, "silu", silu, "a * sigmoid(a)");
  define(
      module, "gelu",
      [](Operand a, bool approximate, Option out) {
        return run(out, [&] { return gelu(*a, {approximate, target(out)}); });
      },
      "a"_a, nb::kw_only(), "approximate"_a = false, optional("out"),
      "With approximate, the form that has tanh in place of erf.");
  define(
      module, "scale",
      [](Operand a, double factor, Option out) {
        return run(out, [&] { return scale(*a, factor, {target(out)}); });
      },
      "a"_a, "factor"_a, nb::kw_only(), optional("out"), "factor * a");
  define(
      module, "saxpy",
      [](double a, Operand x, Operand y, Option out) {
        return run(out, [&] { return saxpy(a, *x, *y, {target(out)}); });
      },
      "a"_a, "x"_a, "y"_a, nb::kw_only(), optional("out"), "a * x + y");
}

}  // namespace wavekiln::python
