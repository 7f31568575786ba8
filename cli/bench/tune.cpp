// `wavekiln tune`: tunes the cases of `bench`, and says what each gained.
#include <wavekiln/tune.h>

#include "cli/bench/check.h"
#include "cli/bench/resident.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/options.h"
#include "support/file.h"

namespace wavekiln::cli {
namespace {

std::string describe(const TuneTrial& trial) {
  return text("[{}] {}", join(trial.schedule, ", "),
              trial.refusal.empty() ? with_prefix(trial.seconds, "s") : "refused");
}

std::string describe(const TuneResult& result, bool with_trials) {
  std::string lines = text("  {} {}: ", result.name, result.problem);
  if (result.trials.empty()) return lines + text("[{}] was known\n", join(result.best, ", "));
  const TuneTrial& usual = result.trials.front();
  const TuneTrial& best = *std::ranges::find(result.trials, result.best, &TuneTrial::schedule);
  lines += &best == &usual ? text("the usual {} stays\n", describe(usual))
                           : text("{} replaces the usual {}\n", describe(best), describe(usual));
  if (!with_trials) return lines;
  for (const TuneTrial& trial : result.trials) {
    lines +=
        text("    {}{}{}\n", describe(trial), trial.refusal.empty() ? "" : ": ", trial.refusal);
  }
  return lines;
}

std::vector<TuneResult> tune_case(const Case& of, const Device& device, bool keep_known) {
  show_progress(of.name() + ": making inputs");
  const Problem problem = random_problem(of);
  ResidentProblem resident(problem, device);
  const auto show = [&](const TuneProgress& at) {
    show_progress(text("{}: {} of {} schedules", of.name(), at.done, at.total));
  };
  std::optional<Tensor> result;
  std::vector<TuneResult> results =
      tune(device, [&] { result = resident.call(); }, {.progress = show, .keep_known = keep_known});
  if (result) check_result(problem, download(*result));
  return results;
}

}  // namespace

void tune_cases(const TuneChoices& options) {
  const std::vector<CaseRequest> requests = parse_cases(options.cases);
  const Device device = open_chosen_device(options.device);
  const std::vector<Case> cases = complete_cases(requests, device.info());
  // Stdout cannot be added to, so it gets one file at the end, and nothing else.
  const bool to_stdout = !options.output.empty() && is_same_destination(options.output, "-");
  const bool to_file = !options.output.empty() && !to_stdout;
  const std::string report = to_stdout ? "/dev/fd/2" : "-";
  // A file that cannot take the choices is better found before they are made.
  if (to_file) save_tuning(options.output, {});
  print(text("{}: {}\n", device.info().id, device.info().name), report);
  std::vector<TuneResult> all;
  std::size_t failures = 0;
  for (const Case& next : cases) {
    std::vector<TuneResult> results;
    try {
      results = tune_case(next, device, options.keep_known);
    } catch (const Error& error) {
      tell(text("{}: {}", next.name(), error.what()));
      ++failures;
      continue;
    }
    std::string lines = next.name() + (results.empty() ? ": it has only one schedule\n" : "\n");
    for (const TuneResult& result : results) lines += describe(result, options.trials);
    print(lines, report);
    if (to_file) save_tuning(options.output, results);
    all.insert(all.end(), results.begin(), results.end());
  }
  if (to_stdout) save_tuning(options.output, all);
  if (failures != 0) {
    throw std::runtime_error(text("{} of {} cases failed", failures, cases.size()));
  }
}

}  // namespace wavekiln::cli
