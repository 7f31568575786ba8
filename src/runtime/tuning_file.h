// Tuned choices as the text of a file.
#pragma once

#include <wavekiln/tune.h>

#include <map>

namespace wavekiln::runtime {

inline constexpr int tuning_version = 1;

struct TuningKey {
  std::string device;
  std::string name;
  std::string problem;
  auto operator<=>(const TuningKey&) const = default;
};
using Choices = std::map<TuningKey, Schedule>;

/// Throws `invalid_argument`, naming `path`, for text that is no tuning file of this version.
Choices parse_choices(std::string_view contents, std::string_view path);
/// One choice to a line, sorted, so that files compare and merge well under version control.
std::string print_choices(const Choices& choices);

}  // namespace wavekiln::runtime
