// How the command speaks: results on stdout, all else on stderr.
#pragma once

#include <wavekiln/error.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "support/format.h"

namespace wavekiln::cli {

/// The command line itself is wrong: exit status 2.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void wrong_usage(fmt::format_string<Args...> pattern, Args&&... arguments) {
  throw UsageError(text(pattern, std::forward<Args>(arguments)...));
}

/// Calls `work`, and puts `subject`, such as a file's name, before the message of its error.
template <class Work>
auto about(std::string_view subject, Work work) {
  try {
    return work();
  } catch (const Error& error) {
    throw Error(error.code(), text("{}: {}", subject, error.what()));
  }
}

/// Throws if the result cannot be written.
void print(std::string_view result, const std::string& path = "-");

/// A line on stderr.
void tell(std::string_view message);

/// Shows what is going on in one line of a terminal, until the next output. Silent elsewhere.
void show_progress(std::string_view activity);

/// Three or four digits and a prefix: "13.4 ms", "161 GFLOP/s".
std::string with_prefix(double value, std::string_view unit);

/// "23.5 GiB"
std::string describe_bytes(std::uint64_t bytes);

}  // namespace wavekiln::cli
