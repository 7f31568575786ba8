// From the place of a byte to the threads that may write it.
#pragma once

#include <array>
#include <span>

#include "ir/module.h"
#include "passes/ownership/sums.h"

namespace wavekiln::passes::ownership {

/// Arithmetic on u32. Its numbers are kept apart, so that many launches share one compiled form.
struct Formula {
  /// The first two are given, and each of the others is a `Step`.
  using Value = std::uint32_t;
  static constexpr Value place = 0;
  static constexpr Value attempt = 1;  ///< Which of the candidates for that place.
  static constexpr Value first_step = 2;

  /// A `constant` is the next of the numbers. Each `less` must hold, or there is no such thread.
  struct Step {
    ir::Op op{};
    Value a = 0;
    Value b = 0;
    auto operator<=>(const Step&) const = default;
  };

  std::vector<Step> steps;
  std::array<Value, 3> thread{};     ///< Its global id.
  std::map<ir::Label, Value> trips;  ///< Of the loops in which the place tells the trip too.
  auto operator<=>(const Formula&) const = default;
};

/// Among its candidates is every thread that writes a byte. Others may be, but none off the grid.
struct Inverse {
  Formula formula;
  std::vector<std::uint32_t> numbers;
  Number attempts = 1;
  Number unit = 1;  ///< Aligned runs of this many bytes, at most 16, have the same candidates.
};

/// For accesses to the bytes in `runs`, counted from the sum of `terms`. Nothing if a byte would
/// have more than `most_attempts` candidates.
std::optional<Inverse> invert(const Terms& terms, std::vector<Interval> runs, const Facts& facts,
                              Number most_attempts);

}  // namespace wavekiln::passes::ownership
