// A stand-in for the HIP runtime, hipRTC and hipBLAS, which runs kernels' source on the host.
//
// Queued work runs as late as it may, so that a missing wait gives a wrong result. A call that
// would be undefined under HIP, such as unloading a kernel that is still queued, ends the process.
#pragma once

#include <array>
#include <map>
#include <string>
#include <vector>

#include "backends/hip/abi.h"

namespace stand_in {

/// What a test may set, and read afterwards.
struct Controls {
  int version = 60342134;
  /// One for each device. WAVEKILN_STAND_IN_GPU gives the first value.
  std::vector<std::string> targets{"gfx90a:sramecc+:xnack-"};
  /// The status that a function gives at its next call, by its symbol.
  std::map<std::string, int, std::less<>> failures;
  bool runs_kernels = true;

  struct Launch {
    std::array<unsigned, 3> groups{};
    std::vector<std::uint64_t> arguments;
  };
  std::vector<Launch> launches;  ///< Kept only while kernels are not run.
  std::map<std::string, int, std::less<>> calls;
  std::vector<std::string> options;  ///< Of the last compilation.
  int live_objects = 0;
};

/// The library exports this as `stand_in_controls`; a test, which loads it, has its own way there.
Controls& controls();

}  // namespace stand_in
