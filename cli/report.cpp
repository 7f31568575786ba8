// The report as text.
#include "cli/report.h"

#include <algorithm>

#include "cli/console.h"
#include "cli/options.h"

namespace wavekiln::cli {

std::string to_string(Verdict verdict) {
  constexpr std::array<const char*, verdicts.size()> names{
      "passed", "skipped", "failed", "crashed", "timed_out", "unfinished", "not_run"};
  return names.at(static_cast<std::size_t>(verdict));
}

std::size_t Report::count(Verdict verdict) const {
  return std::ranges::count(checks, verdict, &CheckResult::verdict);
}

bool Report::passed() const {
  const std::size_t good = count(Verdict::passed);
  return error.empty() && good != 0 && good + count(Verdict::skipped) == checks.size();
}

std::string Report::tally() const {
  std::vector<std::string> parts;
  for (const Verdict verdict : verdicts) {
    if (verdict == Verdict::passed || count(verdict) != 0) {
      parts.push_back(text("{} {}", count(verdict), to_string(verdict)));
    }
  }
  return join(parts, ", ");
}

std::string Report::command_for(const CheckResult& check) const {
  return text("wavekiln selftest --device {} {}", device.id, check.name);
}

std::string to_text(const Report& report) {
  const Host& host = report.host;
  std::string page = text("Self-test of Wavekiln {}\n", report.version);
  page += text("Host:    {}; {}; cores: {}; {}; built by {}\n", host.system, host.processor,
               host.cores, describe_bytes(host.memory_bytes), host.compiler);
  for (const auto& [name, value] : report.environment)
    page += text("Set:     {}={}\n", name, value);
  if (!report.device.id.empty()) {
    page += text("Device:  {}, {}\n", report.device.id, report.device.summary);
    page += text(
        "Checks:  {}{}\n\n",
        report.filters.empty() ? "all built-in ones" : join(report.filters, " "),
        report.with_suite ? ", with the conformance suite" : ", without the conformance suite");
  }
  for (const CheckResult& check : report.checks) {
    page += text("{:<11}{}\n", to_string(check.verdict), check.name);
    if (!check.detail.empty()) {
      for (const std::string_view line : split(check.detail, '\n'))
        page += text("{:13}{}\n", "", line);
    }
    if (is_failure(check.verdict))
      page += text("{:13}To repeat: {}\n", "", report.command_for(check));
  }
  if (!report.error.empty()) page += text("\nStopped: {}\n", report.error);
  return page + text("\n{}: {}\n", report.passed() ? "PASSED" : "FAILED", report.tally());
}

}  // namespace wavekiln::cli
