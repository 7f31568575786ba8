// The HIP runtime, loaded at run time, and the meaning of its statuses.
#pragma once

#include <wavekiln/error.h>

#include <bit>
#include <string>
#include <string_view>

#include "backends/hip/abi.h"
#include "support/shared_library.h"

namespace wavekiln::hip {

/// One release of ROCm, whose libraries belong together.
struct Installation {
  int major = 0;
  int minor = 0;
  int patch = 0;
  std::string folder;  ///< That of its runtime.
  /// It exports `wavekiln_is_stand_in`, so its devices count as software.
  bool is_stand_in = false;

  /// Looks for `file` beside the runtime before anywhere else.
  [[nodiscard]] LibrarySearch search(std::string title, const std::string& file,
                                     const char* variable) const;
};

inline void* pointer_to(Address address) { return std::bit_cast<void*>(address); }

/// What `streams::Context` calls a driver.
class Runtime : public RuntimeFunctions {
 public:
  static constexpr std::string_view title = "HIP";
  /// HIP does not promise that a graph may be destroyed while it runs.
  static constexpr bool keeps_queued_graphs = false;

  /// `kernel_fault` and `device_lost` are the sticky ones, after which the device is of no use.
  static ErrorCode error_code_of(int status);

  /// Loads it. Throws `unavailable` with the reason and the remedy.
  Runtime();
  /// Gives the number of GPUs, or throws `unavailable` with the reason why there are none.
  [[nodiscard]] int start() const;

  [[nodiscard]] const Installation& installation() const { return installation_; }

  /// "hipErrorOutOfMemory (out of memory)"
  [[nodiscard]] std::string describe(int status) const;
  /// Throws unless `status` is success. `doing` completes "HIP failed while ...".
  void check(int status, std::string_view doing) const;

  int zero(Address address, std::size_t bytes, StreamHandle stream) const {
    return fill_bytes(pointer_to(address), 0, bytes, stream);
  }
  int copy(Address to, Address from, std::size_t bytes, StreamHandle stream) const {
    return copy_bytes(pointer_to(to), pointer_to(from), bytes, copy_by_address, stream);
  }
  int copy_to_device(Address to, const void* from, std::size_t bytes, StreamHandle stream) const {
    return copy_bytes(pointer_to(to), from, bytes, copy_by_address, stream);
  }
  int copy_to_host(void* to, Address from, std::size_t bytes, StreamHandle stream) const {
    return copy_bytes(to, pointer_to(from), bytes, copy_by_address, stream);
  }

 private:
  Installation installation_;
};

}  // namespace wavekiln::hip
