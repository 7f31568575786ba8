// wgpu-native offers subgroups, but neither tells their size nor lets a pipeline ask for one.
#pragma once

#include <functional>

#include "backends/webgpu/gpu.h"

namespace wavekiln::webgpu {

/// Sets the adapter's subgroup sizes where every kernel is known to get the same.
/// WAVEKILN_WEBGPU_SUBGROUPS may say `emulated`, or `native` to have the size measured on the
/// device that `open` gives.
void find_subgroup_size(Adapter& adapter, const std::function<std::unique_ptr<Gpu>()>& open);

}  // namespace wavekiln::webgpu
