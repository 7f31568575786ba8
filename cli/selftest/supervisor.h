// Runs programs of checks, and outlives their crashes and hangs.
#pragma once

#include <functional>
#include <span>

#include "cli/report.h"
#include "cli/selftest/system.h"

namespace wavekiln::cli {

/// The command line that runs the checks of these names.
using CommandFor = std::function<std::vector<std::string>(const std::vector<std::string>& names)>;

class Supervisor {
 public:
  /// `on_progress` is called often while checks run, with the one that is running.
  Supervisor(std::chrono::seconds timeout, std::function<void(const CheckResult&)> on_progress)
      : timeout_(timeout), on_progress_(std::move(on_progress)) {}

  struct Answer {
    std::vector<std::string> lines;
    std::optional<Child::Ending> ending;  ///< Nothing if it ran out of time.

    [[nodiscard]] bool succeeded() const {
      return ending && ending->status == 0 && ending->signal == 0;
    }
  };
  /// Runs a program that checks nothing. Throws if the user interrupts.
  [[nodiscard]] Answer ask(std::vector<std::string> words, const std::string& device) const;
  /// What it said, and how it ended if that is news.
  [[nodiscard]] std::string complaint(const Answer& answer) const;

  /// Gives each check its verdict, and starts the program again whenever it ends early. The program
  /// knows the checks by their names less `prefix`. Throws if the user interrupts, or if going on
  /// is pointless.
  void run(std::span<CheckResult> checks, std::string_view prefix, const CommandFor& command_for,
           const std::string& device);

 private:
  using Batch = std::map<std::string, CheckResult*, std::less<>>;

  void watch(Child& child, const Batch& batch);
  void settle(CheckResult& check, Verdict verdict, std::string_view detail);
  [[nodiscard]] std::string describe(const std::optional<Child::Ending>& ending) const;

  std::chrono::seconds timeout_;
  std::function<void(const CheckResult&)> on_progress_;
  unsigned breakdowns_in_a_row_ = 0;
};

}  // namespace wavekiln::cli
