// From a kernel as the runtime hands it over to CUDA source: the choice of tile lowering.
#pragma once

#include <wavekiln/device_info.h>

#include "emit/cuda/source.h"

namespace wavekiln::cuda {

/// A pair of parameters, by their indices, that the kernel samples with.
struct TextureUse {
  std::size_t image = 0;
  std::size_t sampler = 0;
};

struct LoweredKernel {
  emit::CudaSource source;
  std::vector<std::size_t> surfaces;  ///< The parameters that are images.
  std::vector<TextureUse> textures;   ///< Each is one more parameter, after the module's own.
  bool persistent = false;  ///< It wants only as many workgroups as the device holds at once.
};

/// Each falls back to the one before it.
enum class TileLowering : std::uint8_t {
  generic,
  warp,    ///< mma.sync
  hopper,  ///< wgmma and TMA
};

/// The best that this device has, unless WAVEKILN_CUDA_TILES asks for less.
TileLowering tile_lowering(const DeviceInfo& device);

LoweredKernel lower(ir::Module module, const DeviceInfo& device, TileLowering tiles);
MmaSchedule tile_schedule(const DeviceInfo& device, DType type, const MmaProblem& problem);

}  // namespace wavekiln::cuda
