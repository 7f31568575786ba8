// Which thread writes a given byte: the analysis for targets that can only compute an output from
// its place. It runs for each launch, when the grid and the integer arguments are numbers.
//
// A store is accepted if its index is a sum of these, each times a factor of the launch (any
// integer arithmetic on constants, scalar arguments and group counts; negative will do):
//   - a global, group or local id;
//   - a counter that a loop raises by such a factor;
//   - a quotient, remainder, shift or low mask of such a sum, by such a factor;
//   - any other value, even a loaded one, with a small range: `y[4 * i + (x[i] & 3)]`, or an
//     index into an array within a struct.
// The index must then tell the thread, as a number tells its digits. Ranges come from the grid, the
// loops and the comparisons around the store, so `if (col < width) y[row * width + col]` passes.
// Where ids and counters alone leave up to `most_candidates` threads, all of those are tried.
//
// Loads are free, but for one rule. A thread may read back its own store, unless that store moves
// with a loop and the load may come in a later trip or after the loop.
#pragma once

#include <set>

#include "ir/evaluate.h"
#include "passes/ownership/inverse.h"
#include "passes/ownership/survey.h"

namespace wavekiln::passes::ownership {

inline constexpr Number most_candidates = 1024;

struct Launch {
  ir::Size3 groups{};
  /// For each parameter: a scalar's bits, or for a buffer a number that only those have which
  /// start at the same byte of the same memory. Other buffers do not overlap, and none is over 2
  /// GiB.
  std::vector<ir::Bits> arguments;
  bool operator==(const Launch&) const = default;
};

/// How the new contents of one memory are found, as far as code depends on it. Loads and stores
/// are named by their places in `Survey::sites`.
struct Method {
  std::set<std::size_t> stores;
  std::vector<Formula> formulas;
  std::uint32_t unit = 1;  ///< As in `Inverse`.
  bool searches = false;   ///< A formula has more than one attempt.
  /// The loops of which a thread need run only the trip that the one formula gives.
  std::set<ir::Label> cut_loops;
  /// For each load, the stores whose last value it may have to give.
  std::map<std::size_t, std::set<std::size_t>> forwarded;
  auto operator<=>(const Method&) const = default;
};

struct Output {
  std::size_t param = 0;  ///< One of those that name the memory.
  Interval bytes;         ///< Nothing outside is written.
  Method method;
  /// The group counts, the most attempts of a formula, and then each formula's numbers.
  std::vector<std::uint32_t> numbers;
};

/// An output for each memory that the launch may write. Throws `unsupported`, with the line.
std::vector<Output> plan_launch(const Survey& survey, const Launch& launch);

}  // namespace wavekiln::passes::ownership
