// The parts of the table of operations, and the options that several have.
#pragma once

#include <wavekiln/ops.h>

#include "cli/operations.h"

namespace wavekiln::cli {

std::vector<Operation> product_operations();
std::vector<Operation> elementwise_operations();
std::vector<Operation> reduction_operations();
std::vector<Operation> layer_operations();
std::vector<Operation> image_operations();

constexpr Option flag_option(std::string_view name) { return {name, Kind::flag, "false"}; }
constexpr Option tensor_option(std::string_view name, Role role = Role::term) {
  return {.name = name, .kind = Kind::tensor, .role = role};
}

inline constexpr Option activation_option{"activation", Kind::choice, "none",
                                          "none|relu|sigmoid|tanh|gelu|gelu_tanh|silu"};
inline Activation activation_of(const Call& call) {
  return call.arguments.choice<Activation>(activation_option.name, activation_option.choices);
}

/// The length of the axis `back` places before the last; 1 if there is none.
inline std::uint64_t length_from_end(const Shape& shape, std::size_t back) {
  return back < shape.rank() ? shape[shape.rank() - 1 - back] : 1;
}

}  // namespace wavekiln::cli
