// Where an operation puts its result.
#pragma once

#include <wavekiln/tensor.h>

#include <optional>

namespace wavekiln {

/// The options of an operation that has no others: `add(a, b, {.out = c})`. All other
/// options of operations have this field too. The tensor must have the result's shape and element
/// type. It may be a view, and may overlap the inputs. The operation gives it back; without one it
/// makes a new tensor.
struct Output {
  std::optional<Tensor> out{};
};

}  // namespace wavekiln
