// What a queue launches: a kernel that is compiled and loaded, or hipBLAS's product.
#pragma once

#include "backends/hip/compiler.h"
#include "backends/hip/context.h"
#include "emit/hip/source.h"

namespace wavekiln::hip {

/// It holds the room for its arguments, so that a launch in one part allocates nothing.
class Program final : public Launchable {
 public:
  /// `params` counts those of the module before it was lowered.
  Program(Context& context, const Compiler& compiler, const emit::CudaSource& source,
          std::size_t params);

  void launch(Context& context, StreamHandle stream, const ir::Size3& groups,
              std::span<const hal::Argument> arguments) override;

 private:
  void take(std::span<const hal::Argument> arguments);

  std::string image_;  ///< The runtime reads it where it lies, for as long as the module is loaded.
  Owned<ModuleHandle> module_;
  FunctionHandle function_ = nullptr;
  ir::Size3 group_size_;
  ir::Size3 max_groups_;
  std::vector<std::uint64_t> values_;
  std::vector<void*> pointers_;
};

/// For one context. Throws `unavailable`.
std::unique_ptr<Launchable> load_hipblas(const Installation& rocm);

}  // namespace wavekiln::hip
