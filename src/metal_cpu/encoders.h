// Compute and blit command encoders, which check each command as it is encoded.
#pragma once

#include "metal_cpu/object.h"

namespace wavekiln::metal_cpu {

/// Also adds the command buffer's methods that make them.
void define_encoders(Definition& command_buffer);

}  // namespace wavekiln::metal_cpu
