// The CUDA driver, loaded at run time, and the meaning of its statuses.
#pragma once

#include <wavekiln/error.h>

#include <string>
#include <string_view>

#include "backends/cuda/abi.h"

namespace wavekiln::cuda {

/// A version of CUDA.
struct Version {
  int major = 0;
  int minor = 0;
  auto operator<=>(const Version&) const = default;
};
std::string to_string(Version version);

class Driver : public DriverFunctions {
 public:
  static constexpr std::string_view title = "CUDA";
  static constexpr bool keeps_queued_graphs = true;

  /// `kernel_fault` and `device_lost` are the sticky ones, after which the context is of no use.
  static ErrorCode error_code_of(int status);

  /// Loads and starts the driver. Throws `unavailable` with the reason and the remedy.
  Driver();

  /// The newest CUDA that the driver runs.
  [[nodiscard]] Version version() const { return version_; }

  /// "CUDA_ERROR_OUT_OF_MEMORY (out of memory)"
  [[nodiscard]] std::string describe(int status) const;
  /// Throws unless `status` is success. `doing` completes "CUDA failed while ...".
  void check(int status, std::string_view doing) const;

  [[nodiscard]] std::uint32_t attribute(int device, int which) const;

  int zero(Address address, std::size_t bytes, StreamHandle stream) const {
    return fill_words(address, 0, bytes / 4, stream);
  }

 private:
  Version version_;
};

}  // namespace wavekiln::cuda
