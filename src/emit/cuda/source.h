// CUDA C++ from thread-level IR, and what a launch of it must supply.
#pragma once

#include <string>
#include <vector>

#include "ir/module.h"

namespace wavekiln::emit {

inline constexpr std::uint32_t cuda_subgroup_size = 32;

/// Hopper's description of a matrix parameter, for copies of boxes with these sides. A row of the
/// box is 32, 64 or 128 bytes, and shared memory is swizzled over that span.
struct TensorMapUse {
  ir::MatrixParam matrix;
  std::uint32_t rows = 0;
  std::uint32_t cols = 0;
  bool stores = false;
  /// The tensor cores would only cut the bits off, which biases a sum.
  bool rounds_to_tf32 = false;
};

/// CUDA counts only 65,535 workgroups along y and z, so a larger grid is launched in parts.
struct GridPart {
  std::uint32_t first_y = 0;
  std::uint32_t first_z = 0;
  std::uint32_t count_y = 0;  ///< Of the whole grid.
  std::uint32_t count_z = 0;
};

/// The kernel takes the module's parameters, then the tensor maps, then a `GridPart` if it asks
/// about y or z.
struct CudaSource {
  std::string text;  ///< It includes no header.
  std::string entry;
  ir::Size3 group_size{};
  std::uint32_t dynamic_shared_bytes = 0;
  std::vector<TensorMapUse> tensor_maps;
};

/// Legalises and prints a thread-level compute kernel.
CudaSource print_cuda(ir::Module module);

}  // namespace wavekiln::emit
