// The matrix product of Metal Performance Shaders as a program.
#pragma once

#include "backends/metal/program.h"

namespace wavekiln::metal {

/// See `hal::Device::load_vendor_product`.
std::unique_ptr<Launchable> load_mps_product(const Gpu& gpu);

}  // namespace wavekiln::metal
