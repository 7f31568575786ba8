// Loads and stores by all threads at once: views where the addresses are regular, and gathers and
// scatters where they are not.
#pragma once

#include "emit/stablehlo/arrays.h"

namespace wavekiln::emit::stablehlo {

/// A buffer, or a variable of all threads, as at least two unsigned units along x. No access is
/// narrower than a unit.
Array as_memory(const Tensor& units);

struct Pointer {
  Array* memory = nullptr;  ///< A store replaces it.
  Array index;              ///< In units.
  /// A variable has the first unit of each of this many threads, then their second, and so on.
  std::uint64_t threads = 1;
};

Pointer pointer_to(Arrays& arrays, Array& memory);
Pointer advanced(Arrays& arrays, Pointer pointer, std::uint64_t bytes);
/// By `index`, read as signed, times `stride` bytes.
Pointer advanced(Arrays& arrays, Pointer pointer, const Array& index, std::uint64_t stride);

/// Gives no defined value where `mask` is false.
Array load(Arrays& arrays, const Pointer& from, DType type, const Array& mask);
void store(Arrays& arrays, const Pointer& to, const Array& value, const Array& mask);

}  // namespace wavekiln::emit::stablehlo
