// Compares our declaration of a vendor's function with that in its header.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

namespace wavekiln::test {

/// What a calling convention cares about: "i4", "*f4", "**?".
template <class Qualified>
std::string shape_of() {
  using T = std::remove_cv_t<Qualified>;
  if constexpr (std::is_pointer_v<T>) {
    return "*" + shape_of<std::remove_pointer_t<T>>();
  } else if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T>) {
    return (std::is_floating_point_v<T> ? "f" : "i") + std::to_string(sizeof(T));
  } else {
    return "?";
  }
}

template <class Result, class... Parameters>
std::vector<std::string> signature_of(Result (*)(Parameters...)) {
  return {shape_of<Result>(), shape_of<Parameters>()...};
}

}  // namespace wavekiln::test
