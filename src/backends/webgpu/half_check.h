// WGSL lets a conversion to f16 round either way, flush denormals and do anything on overflow.
// Whether a device does better has to be tried.
#pragma once

#include "backends/webgpu/stream.h"

namespace wavekiln::webgpu {

/// Whether the device converts between f32 and f16 as the IR does, on every kind of value at which
/// implementations differ.
bool converts_f16_exactly(Gpu& gpu, Stream& stream);

}  // namespace wavekiln::webgpu
