// Scalar types by the size of their bits.
#pragma once

#include <wavekiln/dtype.h>

namespace wavekiln::ir {

inline bool is_half(DType type) { return type == DType::f16 || type == DType::bf16; }

inline DType unsigned_of_size(std::size_t bytes) {
  if (bytes <= 2) return bytes == 1 ? DType::u8 : DType::u16;
  return bytes == 4 ? DType::u32 : DType::u64;
}

}  // namespace wavekiln::ir
