// Kernels for a vendor's compiler, which between them hold every thread-level opcode in every type
// that it takes.
#pragma once

#include "ir/module.h"

namespace wavekiln::test {

std::vector<ir::Module> kernels_of_every_opcode(std::uint32_t subgroup_size);

}  // namespace wavekiln::test
