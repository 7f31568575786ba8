// What a self-test found, and on what.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace wavekiln::cli {

enum class Verdict : std::uint8_t {
  passed,
  skipped,
  failed,
  crashed,
  timed_out,
  unfinished,  ///< It was running when the report was written.
  not_run,
};
inline constexpr std::array verdicts{Verdict::passed,  Verdict::skipped,   Verdict::failed,
                                     Verdict::crashed, Verdict::timed_out, Verdict::unfinished,
                                     Verdict::not_run};

std::string to_string(Verdict verdict);
inline bool is_failure(Verdict verdict) {
  return verdict > Verdict::skipped && verdict != Verdict::not_run;
}

struct CheckResult {
  std::string name;
  Verdict verdict = Verdict::not_run;
  std::string detail;
};

struct Host {
  std::string system;
  std::string processor;
  std::uint32_t cores = 0;
  std::uint64_t memory_bytes = 0;
  std::string compiler;
};

/// All are empty if the device did not open.
struct TestedDevice {
  std::string id;
  std::string summary;
  std::string json;
};

struct Report {
  std::string version;
  Host host;
  std::map<std::string, std::string> environment;  ///< Wavekiln's own variables.
  TestedDevice device;
  std::vector<std::string> filters;
  bool with_suite = false;  ///< Whether tests of the conformance suite are among the checks.
  std::vector<CheckResult> checks;
  std::string error;  ///< Why the run ended early.

  [[nodiscard]] std::size_t count(Verdict verdict) const;
  /// Every check passed or was skipped, and not all were skipped.
  [[nodiscard]] bool passed() const;
  /// "412 passed, 30 skipped"
  [[nodiscard]] std::string tally() const;
  [[nodiscard]] std::string command_for(const CheckResult& check) const;
};

std::string to_text(const Report& report);

}  // namespace wavekiln::cli
