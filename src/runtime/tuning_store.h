// The choices that this process knows. At first use they are those of the disk cache, and over
// them those of WAVEKILN_TUNING. Any thread may call these.
#pragma once

#include <atomic>

#include "runtime/tuning_file.h"

namespace wavekiln::runtime {

struct Choice {
  explicit Choice(Schedule chosen) : schedule(std::move(chosen)) {}

  const Schedule schedule;
  /// Whether the device takes it, once that has been tried.
  enum class Verdict : std::uint8_t { unknown, taken, refused };
  std::atomic<Verdict> verdict = Verdict::unknown;
};

/// Whether any device has a choice under this name. It spares most launches the making of a key.
bool has_choices(std::string_view name);
/// Null if there is none.
std::shared_ptr<Choice> find_choice(const TuningKey& key);
/// Also adds it to the disk cache, if that can be written.
void keep_choice(const TuningKey& key, const Schedule& schedule);
/// Makes the next use a first use.
void forget_choices();

}  // namespace wavekiln::runtime
