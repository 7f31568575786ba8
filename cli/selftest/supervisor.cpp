// Reads the marks of cli/selftest/protocol.h.
#include "cli/selftest/supervisor.h"

#include <algorithm>

#include "cli/console.h"
#include "cli/selftest/privacy.h"
#include "cli/selftest/protocol.h"

namespace wavekiln::cli {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds patience{100};
/// So many names fit on any system's command line.
constexpr std::size_t batch_size = 400;
constexpr unsigned most_breakdowns_in_a_row = 5;

void stop_if_interrupted() {
  if (was_interrupted()) throw std::runtime_error("interrupted");
}

/// Keeps the first lines of what a check says, each cut short.
void add_line(std::string& detail, std::string_view line) {
  constexpr std::size_t longest = 4000;
  // GoogleTest puts a line with the test's place before the reason for a skip.
  if (line.empty() || line.ends_with(": Skipped") || detail.size() > longest) return;
  if (!detail.empty()) detail += '\n';
  detail += without_private_names(line).substr(0, longest / 4);
  if (detail.size() > longest) detail += "\n...";
}

std::optional<Verdict> verdict_in(std::string_view line, const std::string& name) {
  for (const auto& [mark, verdict] : {std::pair{marks::passed, Verdict::passed},
                                      {marks::failed, Verdict::failed},
                                      {marks::skipped, Verdict::skipped}}) {
    if (line.find(std::string(mark) + name) != std::string_view::npos) return verdict;
  }
  return std::nullopt;
}

}  // namespace

std::string Supervisor::describe(const std::optional<Child::Ending>& ending) const {
  return "the process " +
         (ending ? ending->describe() : text("was stopped after {} s", timeout_.count()));
}

Supervisor::Answer Supervisor::ask(std::vector<std::string> words,
                                   const std::string& device) const {
  Child child(std::move(words), device);
  Answer answer;
  for (const auto deadline = Clock::now() + timeout_; !child.ending() && Clock::now() < deadline;) {
    stop_if_interrupted();
    if (auto line = child.read_line(patience)) answer.lines.push_back(*std::move(line));
  }
  answer.ending = child.ending();
  return answer;
}

std::string Supervisor::complaint(const Answer& answer) const {
  std::string said;
  for (const std::string& line : answer.lines) add_line(said, line);
  if (answer.ending && answer.ending->signal == 0 && !said.empty()) return said;
  return said + (said.empty() ? "" : "\n") + describe(answer.ending);
}

void Supervisor::settle(CheckResult& check, Verdict verdict, std::string_view detail) {
  check.verdict = verdict;
  check.detail = verdict == Verdict::passed ? "" : detail;
  if (is_failure(verdict)) tell(text("{}: {}", check.name, to_string(verdict)));
  breakdowns_in_a_row_ = verdict > Verdict::failed ? breakdowns_in_a_row_ + 1 : 0;
}

void Supervisor::watch(Child& child, const Batch& batch) {
  auto current = batch.end();  // The last that started.
  bool running = false;
  std::string said;
  for (auto deadline = Clock::now() + timeout_; !child.ending() && Clock::now() < deadline;) {
    if (running) on_progress_(*current->second);
    stop_if_interrupted();
    const std::optional<std::string> line = child.read_line(patience);
    if (!line) continue;
    const std::size_t mark = running ? std::string::npos : line->find(marks::started);
    const auto next = mark == std::string::npos
                          ? batch.end()
                          : batch.find(line->substr(mark + marks::started.size()));
    if (next != batch.end()) {
      current = next;
      current->second->verdict = Verdict::unfinished;
    } else if (const auto verdict = running ? verdict_in(*line, current->first) : std::nullopt) {
      settle(*current->second, *verdict, said);
    } else {
      add_line(said, *line);
      continue;
    }
    running = !running;
    said.clear();
    deadline = Clock::now() + timeout_;
  }

  const std::optional<Child::Ending> ending = child.ending();
  said += (said.empty() ? "" : "\n") + describe(ending);
  const Verdict breakdown = ending ? Verdict::crashed : Verdict::timed_out;
  if (running) return settle(*current->second, breakdown, said);
  if (current == batch.end()) throw std::runtime_error("no further check would start: " + said);
  // A driver may break as it is closed. A status of 1 only repeats that a check failed.
  const bool any_failed = std::ranges::any_of(
      batch, [](const auto& entry) { return entry.second->verdict == Verdict::failed; });
  const bool orderly = ending && ending->signal == 0 && ending->status <= (any_failed ? 1 : 0);
  if (!orderly && !is_failure(current->second->verdict)) {
    settle(*current->second, breakdown, "after this check had ended:\n" + said);
  }
}

void Supervisor::run(std::span<CheckResult> checks, std::string_view prefix,
                     const CommandFor& command_for, const std::string& device) {
  for (;;) {
    Batch batch;
    std::vector<std::string> names;
    for (CheckResult& check : checks) {
      if (check.verdict != Verdict::not_run || names.size() == batch_size) continue;
      names.push_back(check.name.substr(prefix.size()));
      batch[names.back()] = &check;
    }
    if (names.empty()) return;
    if (breakdowns_in_a_row_ >= most_breakdowns_in_a_row) {
      throw std::runtime_error(text("{} checks in a row crashed or hung", breakdowns_in_a_row_));
    }
    Child child(command_for(names), device);
    watch(child, batch);
  }
}

}  // namespace wavekiln::cli
