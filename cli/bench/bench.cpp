// `wavekiln bench`: checks each case, times it beside its peer, and prints the table.
#include <wavekiln/queue.h>

#include <array>
#include <set>

#include "cli/bench/cases.h"
#include "cli/bench/check.h"
#include "cli/bench/resident.h"
#include "cli/bench/timing.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/json.h"
#include "cli/options.h"
#include "support/host.h"
#include "support/thread_pool.h"

namespace wavekiln::cli {
namespace {

class Wavekiln final : public Contender {
 public:
  Wavekiln(const Problem& problem, const Device& device)
      : problem_(problem), device_(device), resident_(problem, device) {}

  [[nodiscard]] std::string name() const override { return "Wavekiln on " + device_.info().id; }
  std::optional<Array> first_result() override { return download(resident_.call()); }
  double time(unsigned laps) override {
    if (problem_.lap.calls > 1 && !graph_) graph_.emplace(device_, [&] { resident_.lap(); });
    return device_.time([&] {
      for (unsigned i = 0; i < laps; ++i) graph_ ? graph_->launch() : resident_.lap();
    });
  }

 private:
  const Problem& problem_;
  Device device_;
  ResidentProblem resident_;
  std::optional<Graph> graph_;
};

bool computes_on_host(const DeviceInfo& device) {
  return device.kind == DeviceKind::cpu || device.kind == DeviceKind::software;
}

std::unique_ptr<Contender> find_peer(const Problem& problem, const DeviceInfo& device) {
  if (computes_on_host(device)) {
    const unsigned threads = device.backend == "cpu" ? usable_threads() : host_info().cores;
    auto peer = openblas_peer(problem, threads);
    return peer ? std::move(peer) : native_peer(problem, threads);
  }
  const bool nvidia = device.backend == "cuda" || device.name.find("NVIDIA") != std::string::npos;
  return nvidia ? cublas_peer(problem, device) : nullptr;
}

class Bench {
 public:
  Bench(const Device& device, std::optional<Device> peer_device, bool ask_peer)
      : device_(device), peer_device_(std::move(peer_device)), ask_peer_(ask_peer) {}

  /// A case that fails does not keep the others from running.
  Outcome outcome_of(const Case& of) {
    try {
      return measure(of);
    } catch (const Error& error) {
      tell(text("{}: {}", of.name(), error.what()));
      return {.name = of.name(), .error = error.what()};
    }
  }

 private:
  Outcome measure(const Case& of) {
    show_progress(of.name() + ": compiling and checking");
    const Problem problem = random_problem(of);
    Wavekiln ours(problem, device_);
    check_result(problem, *ours.first_result());
    const std::unique_ptr<Contender> peer = checked_peer(problem);

    std::vector<Contender*> contenders{&ours};
    if (peer) contenders.push_back(peer.get());
    const std::vector<double> seconds =
        time_in_turns(contenders, computes_on_host(device_.info()), of.name());
    Outcome outcome{.name = of.name(),
                    .work = of.workload->work(problem),
                    .seconds = seconds[0] / of.lap.calls};
    if (peer) outcome.peer = {peer->name(), seconds[1] / of.lap.calls};
    return outcome;
  }

  /// A peer that is missing or wrong costs only the ratio.
  std::unique_ptr<Contender> checked_peer(const Problem& problem) {
    if (auto outside = ask_peer_ ? outside_peer(problem) : nullptr) return outside;
    try {
      std::unique_ptr<Contender> peer = peer_device_
                                            ? std::make_unique<Wavekiln>(problem, *peer_device_)
                                            : find_peer(problem, device_.info());
      if (peer) about(peer->name(), [&] { check_result(problem, *peer->first_result()); });
      return peer;
    } catch (const Error& error) {
      if (told_.insert(error.what()).second) tell(text("timing with no peer: {}", error.what()));
      return nullptr;
    }
  }

  Device device_;
  std::optional<Device> peer_device_;
  bool ask_peer_;
  std::set<std::string> told_;
};

class Table {
 public:
  explicit Table(const std::vector<Case>& cases) {
    for (const Case& one : cases) name_width_ = std::max(name_width_, one.name().size());
  }

  [[nodiscard]] std::string row(const std::array<std::string, 6>& cells) const {
    std::string line = text("{:<{}}{:>10}{:>15}{:>11}{:>8}  {}", cells[0], name_width_, cells[1],
                            cells[2], cells[3], cells[4], cells[5]);
    return line.erase(line.find_last_not_of(' ') + 1) + "\n";
  }

  [[nodiscard]] std::string row_for(const Outcome& outcome) const {
    if (!outcome.error.empty()) return row({outcome.name, "failed", "", "", "", ""});
    const std::optional<PeerTime>& peer = outcome.peer;
    return row({outcome.name, with_prefix(outcome.seconds, "s"),
                with_prefix(outcome.work.amount / outcome.seconds, text("{}/s", outcome.work.unit)),
                peer ? with_prefix(peer->seconds, "s") : "-",
                peer ? text("{:.2f}x", outcome.ratio()) : "-", peer ? peer->name : "-"});
  }

 private:
  std::size_t name_width_ = 0;
};

}  // namespace

void bench(const BenchOptions& options) {
  const std::vector<CaseRequest> requests = parse_cases(options.cases);
  if (options.ask_peer && !options.json) wrong_usage("--ask-peer needs --json");
  if (options.ask_peer && !options.peer.empty()) wrong_usage("give --peer or --ask-peer, not both");
  free_openblas_from_environment();
  const Device device = open_chosen_device(options.device);
  std::optional<Device> peer_device;
  if (!options.peer.empty()) peer_device = open_chosen_device(options.peer);
  const std::vector<Case> cases = complete_cases(requests, device.info());
  const Table table(cases);
  if (!options.json) {
    print(text("{}: {}\n", device.info().id, device.info().name) +
          table.row({"case", "time", "rate", "peer time", "ratio", "peer"}));
  }
  Bench session(device, std::move(peer_device), options.ask_peer);
  std::vector<Outcome> outcomes;
  std::size_t failures = 0;
  for (const Case& next : cases) {
    const Outcome& outcome = outcomes.emplace_back(session.outcome_of(next));
    if (!outcome.error.empty()) ++failures;
    if (!options.json) print(table.row_for(outcome));
  }
  if (options.json) print(to_json(device.info(), outcomes));
  if (failures != 0) {
    throw std::runtime_error(text("{} of {} cases failed", failures, outcomes.size()));
  }
}

}  // namespace wavekiln::cli
