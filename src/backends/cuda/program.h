// A kernel with all that its launch needs. It holds the room for its arguments, so that a launch
// allocates nothing.
#pragma once

#include "backends/cuda/lower.h"
#include "backends/cuda/tensor_maps.h"

namespace wavekiln::cuda {

/// cuBLAS's product, for one context. Throws `unavailable`.
std::unique_ptr<Launchable> load_cublas();

class Program final : public Launchable {
 public:
  /// `params` counts those of the module before it was lowered.
  Program(Context& context, const Compiler& compiler, const LoweredKernel& kernel,
          std::size_t params, const Memory& spare);

  void make_persistent(std::uint32_t multiprocessors) {
    max_tile_groups = multiprocessors * function_.resident_groups();
  }

  void launch(Context& context, StreamHandle stream, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override;

 private:
  Function function_;
  TensorMaps maps_;
  std::vector<TextureUse> textures_;
  std::vector<bool> is_image_;
  std::vector<std::uint64_t> values_;
  std::vector<void*> pointers_;
};

}  // namespace wavekiln::cuda
