// The checks that are built into `wavekiln selftest`, and the program that runs them.
#pragma once

#include <wavekiln/device.h>

#include <functional>
#include <string>
#include <vector>

namespace wavekiln::cli {

struct Check {
  std::string name;
  /// Throws `Skipped`, or anything else for a failure.
  std::function<void(const Device&)> run;
};

/// What the device states of itself rules the check out.
struct Skipped {
  std::string reason;
};

inline void require(bool capable, std::string_view capability) {
  if (!capable) throw Skipped{"the device has no " + std::string(capability)};
}
inline void require(const Device& device, DType type) {
  require(device.info().supports(type), to_string(type));
}

void add_runtime_checks(std::vector<Check>& checks);
void add_operation_checks(std::vector<Check>& checks);
void add_random_checks(std::vector<Check>& checks);

/// The whole program, whose words are `--describe` or the names of checks. It writes the marks of
/// cli/selftest/protocol.h, and gives 2 for a wrong device or name.
int run_checks(const std::vector<std::string>& words, const std::function<Device()>& open);

}  // namespace wavekiln::cli
