// Picks the schedule of a launch: by a contest inside `tune`, and otherwise from what is stored.
#include <wavekiln/tune.h>

#include <algorithm>
#include <utility>

#include "runtime/rehearsal.h"
#include "runtime/tuning_store.h"
#include "support/error.h"
#include "support/log.h"

namespace wavekiln {

namespace {

using runtime::TuningKey;
using Launch = std::function<void(const Schedule&)>;
using Others = std::function<std::vector<Schedule>()>;

std::string spelled(const ProblemPart& part) {
  const auto& value = detail::Access::value(part);
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  if (const auto* type = std::get_if<DType>(&value)) return std::string(to_string(*type));
  if (const auto* shape = std::get_if<Shape>(&value)) return to_string(*shape);
  return std::get<std::string>(value);
}

/// A schedule's first measurement takes about this long, and so does each of its final rounds.
constexpr double seconds_a_round = 0.005;
constexpr double most_runs_a_round = 15;
/// The finalists take turns, so that a clock that drifts favours none.
constexpr int final_rounds = 3;
constexpr std::size_t most_finalists = 4;
constexpr double finalist_margin = 1.25;
/// What is nearer than this to the usual schedule may be noise.
constexpr double least_gain = 1.01;

/// One call of `tune`. Each thread has a stack of them.
class Session {
 public:
  Session(const Device& on, const TuneOptions& given)
      : device(on), options(given), outer_(std::exchange(innermost, this)) {}
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { innermost = outer_; }

  static Session* of(const Device& device) {
    Session* session = innermost;
    while (session != nullptr && session->device != device) session = session->outer_;
    return session;
  }

  const Device& device;
  const TuneOptions& options;
  std::vector<TuningKey> met;
  std::vector<TuneResult> results;

 private:
  static inline thread_local Session* innermost = nullptr;
  Session* outer_;
};

/// Cards of one model share their choices. The driver's version is left out, or a shipped file
/// would seldom match.
TuningKey key_of(const DeviceInfo& device, std::string_view name,
                 std::initializer_list<ProblemPart> problem) {
  return {text("{} {} ({}, {} units)", device.backend, device.name, device.architecture,
               device.compute_units),
          std::string(name), join(problem, " ", spelled)};
}

/// Gives the reason if the device will not do `work`. Other errors are mistakes, and pass.
std::string refusal_of(const std::function<void()>& work) {
  try {
    work();
    return {};
  } catch (const Error& error) {
    if (error.category() == ErrorCategory::memory || error.code() == ErrorCode::unsupported ||
        error.code() == ErrorCode::compile_failed) {
      return error.what();
    }
    throw;
  }
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[(values.size() - 1) / 2];
}

class Contest {
 public:
  Contest(const Session& session, const TuningKey& key, const Launch& launch)
      : session_(session), key_(key), launch_(launch) {}

  /// Nothing if the device refuses all of them.
  std::optional<TuneResult> run(const Schedule& usual, const Others& others) {
    trials_.push_back({usual});
    for (const Schedule& schedule : others ? others() : std::vector<Schedule>{}) {
      if (std::ranges::count(trials_, schedule, &TuneTrial::schedule) != 0) continue;
      trials_.push_back({schedule});
    }
    samples_.resize(trials_.size());
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      report(i);
      measure(i);
    }
    const std::vector<std::size_t> last = finalists();
    for (int round = 0; last.size() > 1 && round < final_rounds; ++round) {
      for (const std::size_t i : last) measure(i);
    }
    report(trials_.size());

    const TuneTrial* best = nullptr;
    for (const std::size_t i : last) {
      const double gain = best == trials_.data() ? least_gain : 1;
      if (!trials_[i].refusal.empty()) continue;
      if (best == nullptr || trials_[i].seconds * gain < best->seconds) best = &trials_[i];
    }
    if (best == nullptr) return std::nullopt;
    return TuneResult{key_.device, key_.name, key_.problem, best->schedule, trials_};
  }

 private:
  void report(std::size_t done) const {
    const auto& progress = session_.options.progress;
    if (progress) progress({key_.name, key_.problem, done, trials_.size()});
  }

  /// Each round records the work anew, so that only one schedule's scratch memory exists at a time.
  void measure(std::size_t index) {
    TuneTrial& trial = trials_[index];
    std::vector<double>& samples = samples_[index];
    trial.refusal = refusal_of([&] {
      const runtime::Rehearsal rehearsal(session_.device, [&] { launch_(trial.schedule); });
      if (samples.empty()) trial.seconds = rehearsal.time(1).front();  // This one warms up.
      const double runs = seconds_a_round / std::max(trial.seconds, 1e-9);
      for (const double seconds :
           rehearsal.time(static_cast<unsigned>(std::clamp(runs, 1.0, most_runs_a_round)))) {
        samples.push_back(seconds);
      }
    });
    trial.seconds = trial.refusal.empty() ? median(samples) : 0;
  }

  /// Those that may yet prove the fastest, in the order in which they were given.
  [[nodiscard]] std::vector<std::size_t> finalists() const {
    std::vector<std::size_t> ranked;
    for (std::size_t i = 0; i < trials_.size(); ++i) {
      if (trials_[i].refusal.empty()) ranked.push_back(i);
    }
    std::ranges::stable_sort(ranked, {}, [&](std::size_t i) { return trials_[i].seconds; });
    std::vector<std::size_t> chosen;
    for (const std::size_t i : ranked) {
      if (trials_[i].seconds > trials_[ranked.front()].seconds * finalist_margin) break;
      if (i == 0 || chosen.size() < most_finalists) chosen.push_back(i);
    }
    std::ranges::sort(chosen);
    return chosen;
  }

  const Session& session_;
  const TuningKey& key_;
  const Launch& launch_;
  std::vector<TuneTrial> trials_;
  std::vector<std::vector<double>> samples_;
};

/// The stored schedule, if it is still on offer and the device takes it.
std::optional<Schedule> trusted_choice(const Device& device, const TuningKey& key,
                                       const Schedule& usual, const Others& others,
                                       const Launch& launch) {
  using Verdict = runtime::Choice::Verdict;
  const std::shared_ptr<runtime::Choice> choice = runtime::find_choice(key);
  if (choice == nullptr) return std::nullopt;
  const Schedule& stored = choice->schedule;
  if (stored == usual) return stored;
  if (!others || std::ranges::count(others(), stored) == 0) return std::nullopt;
  if (choice->verdict == Verdict::unknown) {
    const std::string refusal = refusal_of([&] { device.prepare([&] { launch(stored); }); });
    choice->verdict = refusal.empty() ? Verdict::taken : Verdict::refused;
    if (!refusal.empty()) {
      log_line(LogLevel::info, "not using the tuned schedule of {} for {}: {}", key.name,
               key.problem, refusal);
    }
  }
  return choice->verdict == Verdict::taken ? std::optional(stored) : std::nullopt;
}

/// In a graph, the work before it has not run, so its inputs may hold anything.
bool can_time(const Device& device) {
  const runtime::Route route = runtime::route_for(detail::Access::state(device));
  return route.graph == nullptr && !route.prepares;
}

}  // namespace

void run_tuned(const Device& device, std::string_view name,
               std::initializer_list<ProblemPart> problem, const Schedule& usual,
               const Others& others, const Launch& launch) {
  Session* const session = Session::of(device);
  if (!runtime::has_choices(name) && session == nullptr) return launch(usual);

  const TuningKey key = key_of(device.info(), name, problem);
  const bool is_new =
      session != nullptr && can_time(device) && std::ranges::count(session->met, key) == 0;
  if (is_new) session->met.push_back(key);
  if (!is_new || session->options.keep_known) {
    const std::optional<Schedule> known = trusted_choice(device, key, usual, others, launch);
    if (is_new && known) session->results.push_back({key.device, key.name, key.problem, *known});
    if (!is_new || known) return launch(known ? *known : usual);
  }
  const std::optional<TuneResult> result = Contest(*session, key, launch).run(usual, others);
  if (!result) return launch(usual);
  runtime::keep_choice(key, result->best);
  session->results.push_back(*result);
  launch(result->best);
}

std::vector<TuneResult> tune(const Device& device, const std::function<void()>& work,
                             const TuneOptions& options) {
  runtime::require_data(runtime::route_for(detail::Access::state(device)), "tuning");
  Session session(device, options);
  work();
  return std::move(session.results);
}

}  // namespace wavekiln
