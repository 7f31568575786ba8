// Arithmetic and activations: their operands, and the types of their results.
#include "ops/each_element.h"
#include "ops/working_type.h"

namespace wavekiln {
namespace {

using ops::Formula;

/// `work.type` is the result's. The inputs become its operands.
Tensor apply(ops::ElementWork work, std::vector<ops::Input> inputs,
             const std::optional<Tensor>& out) {
  work.a = inputs[0].tensor;
  if (inputs.size() > 1) work.b = inputs[1].tensor;
  Shape shape = ops::shape_of_both(work.operation, inputs.front(), inputs.back());
  return ops::produce(
      {work.operation, std::move(inputs), work.type, std::move(shape), out, ops::any_view, true},
      [&](const Tensor& target) { ops::each_element(work, target); });
}

DType type_of_both(const Tensor& a, const Tensor& b) { return promote(a.dtype(), b.dtype()); }

Tensor activated(std::string_view operation, Activation activation, const Tensor& a,
                 const std::optional<Tensor>& out) {
  const DType type = activation == Activation::relu ? a.dtype() : ops::fraction_type(a.dtype());
  return apply({.operation = operation,
                .formula = Formula::activate,
                .type = type,
                .activation = activation},
               {{"a", a}}, out);
}

}  // namespace

Tensor add(const Tensor& a, const Tensor& b, const Output& options) {
  return apply({"add", Formula::add, type_of_both(a, b)}, {{"a", a}, {"b", b}}, options.out);
}

Tensor sub(const Tensor& a, const Tensor& b, const Output& options) {
  if (type_of_both(a, b) == DType::boolean) {
    fail(ErrorCode::invalid_argument, "sub: a and b both hold bool; cast one to a number first");
  }
  return apply({"sub", Formula::subtract, type_of_both(a, b)}, {{"a", a}, {"b", b}}, options.out);
}

Tensor mul(const Tensor& a, const Tensor& b, const Output& options) {
  return apply({"mul", Formula::multiply, type_of_both(a, b)}, {{"a", a}, {"b", b}}, options.out);
}

Tensor div(const Tensor& a, const Tensor& b, const Output& options) {
  return apply({"div", Formula::divide, ops::fraction_type(type_of_both(a, b))},
               {{"a", a}, {"b", b}}, options.out);
}

Tensor scale(const Tensor& a, double factor, const Output& options) {
  return apply({.operation = "scale",
                .formula = Formula::scale,
                .type = ops::fraction_type(a.dtype()),
                .number = factor},
               {{"a", a}}, options.out);
}

Tensor saxpy(double a, const Tensor& x, const Tensor& y, const Output& options) {
  return apply({.operation = "saxpy",
                .formula = Formula::scale,
                .type = ops::fraction_type(type_of_both(x, y)),
                .number = a},
               {{"x", x}, {"y", y}}, options.out);
}

Tensor relu(const Tensor& a, const Output& options) {
  return activated("relu", Activation::relu, a, options.out);
}

Tensor sigmoid(const Tensor& a, const Output& options) {
  return activated("sigmoid", Activation::sigmoid, a, options.out);
}

Tensor tanh(const Tensor& a, const Output& options) {
  return activated("tanh", Activation::tanh, a, options.out);
}

Tensor silu(const Tensor& a, const Output& options) {
  return activated("silu", Activation::silu, a, options.out);
}

Tensor gelu(const Tensor& a, const GeluOptions& options) {
  return activated("gelu", options.approximate ? Activation::gelu_tanh : Activation::gelu, a,
                   options.out);
}

Tensor swiglu(const Tensor& gate, const Tensor& up, const Output& options) {
  return apply({.operation = "swiglu",
                .formula = Formula::activate,
                .type = ops::fraction_type(type_of_both(gate, up)),
                .activation = Activation::silu},
               {{"gate", gate}, {"up", up}}, options.out);
}

}  // namespace wavekiln
