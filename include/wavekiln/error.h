// The one exception type that Wavekiln throws.
#pragma once

#include <wavekiln/detail/api.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace wavekiln {

/// What went wrong. More may be added at the end, so give a `switch` a default.
enum class ErrorCode : std::uint8_t {
  invalid_argument,  ///< The call itself is wrong: shapes, types, a device name.
  unavailable,       ///< The back end or device asked for cannot be used on this machine.
  unsupported,       ///< The device lacks a type or feature that the work needs.
  limit_exceeded,    ///< A size is beyond what the device or the kernel's indices can hold.
  out_of_memory,
  invalid_kernel,  ///< The kernel breaks a rule of the language.
  compile_failed,  ///< The vendor's compiler refused the generated code.
  kernel_fault,    ///< A running kernel did something illegal.
  device_failure,  ///< A driver call failed; the device may still work.
  device_lost,     ///< The device is gone, and its data with it.
  internal,        ///< A fault in Wavekiln itself.
};

/// Where a failure lies.
enum class ErrorCategory : std::uint8_t {
  backend,     ///< `unavailable`, `unsupported`, `device_failure`, `device_lost`, `internal`
  memory,      ///< `out_of_memory`, `limit_exceeded`
  kernel,      ///< `invalid_kernel`, `compile_failed`, `kernel_fault`
  interface_,  ///< `invalid_argument`. Windows headers take the plain word for a macro.
};

/// The enumerator's own name, with no underscore at the end.
WK_API std::string_view to_string(ErrorCode code) noexcept;
WK_API std::string_view to_string(ErrorCategory category) noexcept;

/// A line of the user's source. `line` is 0 where none applies.
struct SourceLine {
  std::string file;
  std::uint32_t line = 0;
};

/// Every failure.
class WK_API Error : public std::runtime_error {
 public:
  /// With a source line, `what()` starts with "file:line: ".
  Error(ErrorCode code, const std::string& message, SourceLine where = {});

  /// What went wrong, and where that lies.
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }
  [[nodiscard]] ErrorCategory category() const noexcept;
  /// Whether the same call may succeed later on the same device.
  [[nodiscard]] bool is_transient() const noexcept {
    return code_ == ErrorCode::out_of_memory || code_ == ErrorCode::device_failure;
  }
  /// The kernel's line, where one applies.
  [[nodiscard]] const SourceLine& where() const noexcept { return where_; }

 private:
  ErrorCode code_;
  SourceLine where_;
};

}  // namespace wavekiln
