// A peer in another process, such as PyTorch in Python. It is asked on stdout and answers on stdin,
// a line each time, and so takes turns as closely as a peer in this process does.
#include <cmath>
#include <iostream>

#include "cli/bench/contender.h"
#include "cli/console.h"
#include "support/error.h"
#include "support/parse_number.h"

namespace wavekiln::cli {
namespace {

std::string ask(const std::string& question) {
  print(question + "\n");
  std::string answer;
  if (!std::getline(std::cin, answer)) {
    fail(ErrorCode::unavailable, "stdin ended with no answer to \"{}\"", question);
  }
  return answer;
}

class OutsidePeer final : public Contender {
 public:
  explicit OutsidePeer(std::string name) : name_(std::move(name)) {}

  [[nodiscard]] std::string name() const override { return name_; }
  std::optional<Array> first_result() override { return std::nullopt; }
  double time(unsigned laps) override {
    const std::string answer = ask(text("time {}", laps));
    const double seconds = parse_number<double>(answer).value_or(0);
    if (!std::isfinite(seconds) || seconds <= 0) {
      fail(ErrorCode::invalid_argument, "{} answered \"{}\", not with seconds", name_, answer);
    }
    return seconds;
  }
  void rest() override { ask("rest"); }

 private:
  std::string name_;
};

}  // namespace

std::unique_ptr<Contender> outside_peer(const Problem& problem) {
  std::string name =
      ask(text("case {} {} {}", problem.name(), problem.lap.calls, problem.lap.sets));
  return name.empty() ? nullptr : std::make_unique<OutsidePeer>(std::move(name));
}

}  // namespace wavekiln::cli
