// How a program of checks tells what it is doing. The marks around a check are GoogleTest's, so
// that one reader serves the conformance suite too. Any other line is a detail of the running
// check.
#pragma once

#include <string_view>

namespace wavekiln::cli::marks {

inline constexpr std::string_view started = "[ RUN      ] ";
inline constexpr std::string_view passed = "[       OK ] ";
inline constexpr std::string_view failed = "[  FAILED  ] ";
inline constexpr std::string_view skipped = "[  SKIPPED ] ";

// The answer to `--describe`.
inline constexpr std::string_view device_id = "[ ID       ] ";
inline constexpr std::string_view device_summary = "[ DEVICE   ] ";
inline constexpr std::string_view device_json = "[ JSON     ] ";
inline constexpr std::string_view check = "[ CHECK    ] ";

}  // namespace wavekiln::cli::marks
