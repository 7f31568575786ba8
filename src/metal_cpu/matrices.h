// Matrix multiplication from Metal Performance Shaders, for f16 and f32.
#pragma once

namespace wavekiln::metal_cpu {

void define_matrices();

}  // namespace wavekiln::metal_cpu
