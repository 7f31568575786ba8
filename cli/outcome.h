// What came of one case of a benchmark.
#pragma once

#include <optional>
#include <string>

namespace wavekiln::cli {

/// What a rate counts.
struct Work {
  double amount = 0;
  std::string_view unit;  ///< "FLOP" or "B"
};

struct PeerTime {
  std::string name;
  double seconds = 0;
};

struct Outcome {
  std::string name;
  std::string error;  ///< If there is one, nothing was timed.
  Work work;
  double seconds = 0;  ///< For one call.
  std::optional<PeerTime> peer;

  /// Our speed as a multiple of the peer's, which there must be.
  [[nodiscard]] double ratio() const { return peer->seconds / seconds; }
};

}  // namespace wavekiln::cli
