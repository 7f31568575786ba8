// NVRTC, loaded at run time: CUDA source in, something that the driver loads out.
#pragma once

#include <string>
#include <vector>

#include "backends/cuda/driver.h"
#include "hal/streams/compile.h"

namespace wavekiln {
class SharedLibrary;
}

namespace wavekiln::cuda {

/// Compiles for one architecture. It may be used from several threads at once.
class Compiler {
 public:
  /// Finds an NVRTC whose output a device of this compute capability (90 for 9.0) runs under this
  /// driver. Throws `unavailable` with the reason and the remedy.
  Compiler(std::uint32_t capability, Version driver);

  /// The image is a cubin; or PTX, for a device that is newer than this NVRTC.
  using Output = streams::Compiled;
  /// Throws `compile_failed` with NVRTC's messages. `kernel` is the name that they speak of.
  [[nodiscard]] Output compile(const std::string& source, const std::string& kernel) const;

  /// All besides the source that its output depends on.
  [[nodiscard]] const std::string& identity() const { return identity_; }

  /// Whether the target is sm_90a, the one with wgmma.
  [[nodiscard]] bool targets_hopper() const { return target_ == "sm_90a"; }

 private:
  /// Takes this library, or throws if it does not suit.
  void adopt(const SharedLibrary& library, std::uint32_t capability, Version driver);

  NvrtcFunctions nvrtc_;
  std::string target_;
  std::string identity_;
};

}  // namespace wavekiln::cuda
