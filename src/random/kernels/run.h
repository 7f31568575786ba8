// Runs random kernels on a back end's own device, beneath the runtime.
#pragma once

#include "hal/device.h"
#include "random/kernels/random_kernel.h"

namespace wavekiln::test {

/// Runs `module` on `buffers`, and gives them back. `sources` says which one each parameter takes,
/// unless that is the one in its own place.
Buffers run(hal::Device& device, const ir::Module& module, const ir::Size3& groups, Buffers buffers,
            std::span<const std::size_t> sources = {});

/// The checking interpreter.
hal::Device& simulator();

/// Runs `module`, which is the kernel's or was made from it, on the simulator.
inline Buffers simulate(const RandomKernel& kernel, const ir::Module& module) {
  return run(simulator(), module, kernel.groups, kernel.buffers);
}

}  // namespace wavekiln::test
