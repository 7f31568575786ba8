// What the bindings of all operations share.
#pragma once

#include "module.h"

namespace wavekiln::python {

using Operand = const TensorObject&;
/// Null where Python gives None.
using Option = const TensorObject*;

inline std::optional<Tensor> given(Option option) {
  return option != nullptr ? std::optional(**option) : std::nullopt;
}
inline std::optional<Tensor> target(Option option, std::string_view name = "out") {
  return option != nullptr ? std::optional(option->writable(name)) : std::nullopt;
}

/// It is `out` itself where there is one.
inline nb::object result_in(Option out, TensorObject result) {
  return out != nullptr ? nb::find(out) : nb::cast(std::move(result));
}

/// Runs an operation without the GIL.
nb::object run(Option out, const auto& operation) { return result_in(out, unlocked(operation)); }

/// An argument that is None unless it is given.
inline auto optional(const char* name) { return nb::arg(name) = nb::none(); }

/// Makes the operation `name` a step of a dispatcher where its first tensor is a managed one.
void define_step(nb::module_& module, const char* name, bool starts_with_number);

template <class Function, class... Extras>
void define(nb::module_& module, const char* name, Function function, const Extras&... extras) {
  module.def(name, function, extras...);
  define_step(module, name, std::string_view(name) == "saxpy");
}

}  // namespace wavekiln::python
