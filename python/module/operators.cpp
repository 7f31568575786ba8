// Arithmetic operators on tensors and numbers.
#include <wavekiln/ops/elementwise.h>
#include <wavekiln/ops/matmul.h>

#include "module.h"

namespace wavekiln::python {
namespace {

using Self = const TensorObject&;
using Binary = Tensor (*)(const Tensor&, const Tensor&, const Output&);
enum class Form : std::uint8_t { plain, reflected, in_place };

/// As in NumPy, a number takes the tensor's type unless it is of a higher kind.
DType type_beside(DType tensor, const detail::Literal& number, bool is_bool, Binary operation) {
  if (is_float8(tensor)) return DType::f16;
  if (is_float(tensor)) return tensor;
  if (number.type == DType::f64 || operation == Binary{div}) return DType::f64;
  return tensor == DType::boolean && !is_bool ? DType::i64 : tensor;
}

bool is_truth_value(nb::handle number) {
  return PyBool_Check(nb::hasattr(number, "item") ? call(number.attr("item")).ptr() : number.ptr());
}

nb::object apply(Binary operation, Form form, nb::handle self, nb::handle other) {
  Self tensor = nb::cast<Self>(self);
  const TensorObject* const operand = as_tensor(other);
  const std::optional<detail::Literal> number =
      operand ? std::nullopt : number_from(other, tensor->dtype());
  if (operand == nullptr && !number) {
    // Otherwise the other library would take over, and quietly compute on its own device.
    if (nb::hasattr(other, "__array_interface__") || nb::hasattr(other, "__dlpack__"))
      refuse_type("the other operand must be a tensor or a number", other);
    return nb::not_implemented();
  }
  const bool is_bool = number && is_truth_value(other);
  TensorObject result = unlocked([&] {
    Output output;
    if (form == Form::in_place) output.out = tensor.writable("an operator in place");
    const Tensor second =
        operand
            ? **operand
            : detail::fill_with(tensor->device().empty(
                                    type_beside(tensor->dtype(), *number, is_bool, operation), {}),
                                *number);
    return form == Form::reflected ? operation(second, *tensor, output)
                                   : operation(*tensor, second, output);
  });
  return form == Form::in_place ? nb::borrow(self) : nb::cast(std::move(result));
}

/// Python would answer `x == 0` by identity, and so quietly with False.
nb::object equals(nb::handle self, nb::handle other) {
  if (self.is(other)) return nb::bool_(true);
  if (!number_from(other) && !nb::hasattr(other, "__dlpack__")) return nb::not_implemented();
  throw nb::type_error("tensors have no comparison; compare their numpy() or item()");
}

Tensor product(const Tensor& a, const Tensor& b, const Output& output) {
  return matmul(a, b, {.out = output.out});
}

TensorObject negate(Self tensor) {
  return unlocked([&] {
    // A subtraction would lose the sign of zero.
    if (is_float(tensor->dtype())) return scale(*tensor, -1);
    return sub(tensor->device().zeros(tensor->dtype(), {}), *tensor);
  });
}

}  // namespace

void bind_operators(nb::class_<TensorObject>& tensor) {
  const std::pair<const char*, Binary> operations[] = {
      {"add", add}, {"sub", sub}, {"mul", mul}, {"truediv", div}, {"matmul", product}};
  const std::pair<const char*, Form> forms[] = {
      {"__", Form::plain}, {"__r", Form::reflected}, {"__i", Form::in_place}};
  for (const auto& operation : operations) {
    for (const auto& form : forms) {
      tensor.def((std::string(form.first) + operation.first + "__").c_str(),
                 [binary = operation.second, how = form.second](nb::handle self, nb::handle other) {
                   return apply(binary, how, self, other);
                 },
                 nb::is_operator());
    }
  }
  tensor.def("__neg__", negate)
      .def("__eq__", equals, nb::is_operator())
      .def("__hash__", [](Self self) { return reinterpret_cast<std::intptr_t>(&self) / 16; });
  // NumPy's scalars then leave `scalar * tensor` to us.
  tensor.attr("__array_priority__") = 1000;
}

}  // namespace wavekiln::python
