// HIP C++ for AMD's GPUs from thread-level IR.
#pragma once

#include "emit/cuda/source.h"

namespace wavekiln::emit {

/// Legalises and prints a compute kernel for wavefronts of 32 or 64. It takes the module's
/// parameters and no others, and its shared memory is all static.
CudaSource print_hip(ir::Module module, std::uint32_t wavefront);

}  // namespace wavekiln::emit
