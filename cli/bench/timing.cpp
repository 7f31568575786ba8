// The method of measuring: batches of laps, in alternating order, and their medians.
#include "cli/bench/timing.h"

#include <algorithm>
#include <cmath>
#include <ctime>
#include <thread>
#include <utility>

#include "cli/console.h"

namespace wavekiln::cli {
namespace {

/// Long enough to hide the cost of starting a batch and of reading a clock.
constexpr double batch_seconds = 0.015;
constexpr double most_laps = 2000;
/// No round starts after this long, once the fewest are done.
constexpr std::chrono::seconds patience(2);
constexpr std::size_t fewest_rounds = 5;
constexpr std::size_t most_rounds = 21;

struct Side {
  Contender* contender;
  unsigned laps = 1;
  std::vector<double> samples;

  /// Finds how many laps fill a batch.
  void warm_up() {
    double each = contender->time(1);
    for (int pass = 0; pass < 2 && each < 10 * batch_seconds; ++pass) {
      laps = static_cast<unsigned>(std::clamp(std::ceil(batch_seconds / each), 1.0, most_laps));
      each = contender->time(laps) / laps;
    }
  }

  double median() {
    std::ranges::sort(samples);
    return (samples[samples.size() / 2] + samples[(samples.size() - 1) / 2]) / 2;
  }
};

}  // namespace

// Thread pools spin for a while after their work, OpenBLAS's for about a tenth of a second.
void Contender::rest() {
  // The system may add up other threads' time only every 10 ms.
  constexpr std::chrono::milliseconds window(12);
  for (int tries = 0; tries < 40; ++tries) {
    const std::clock_t before = std::clock();
    std::this_thread::sleep_for(window);
    if (std::clock() - before < CLOCKS_PER_SEC / 1000) return;
  }
}

std::vector<double> time_in_turns(std::span<Contender* const> contenders, bool share_cores,
                                  std::string_view title) {
  // The last contender was checked last, and its threads may still be spinning.
  Contender* last = contenders.back();
  const auto hand_over_to = [&](Contender* next) {
    Contender* const before = std::exchange(last, next);
    if (before == next) return;
    if (share_cores) before->rest();
    // An untimed lap wakes this side's threads and gives it the caches back.
    next->time(1);
  };

  show_progress(text("{}: warming up", title));
  std::vector<Side> sides;
  for (Contender* contender : contenders) {
    hand_over_to(contender);
    sides.emplace_back(Side{contender}).warm_up();
  }

  const auto deadline = std::chrono::steady_clock::now() + patience;
  for (std::size_t round = 0; round < most_rounds; ++round) {
    if (round >= fewest_rounds && std::chrono::steady_clock::now() > deadline) break;
    show_progress(text("{}: round {}", title, round + 1));
    for (std::size_t turn = 0; turn < sides.size(); ++turn) {
      Side& side = sides[(round + turn) % sides.size()];
      hand_over_to(side.contender);
      side.samples.push_back(side.contender->time(side.laps) / side.laps);
    }
  }

  std::vector<double> medians;
  for (Side& side : sides) medians.push_back(side.median());
  return medians;
}

}  // namespace wavekiln::cli
