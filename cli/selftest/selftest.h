// `wavekiln selftest`
#pragma once

#include <string>
#include <vector>

namespace wavekiln::cli {

struct SelftestOptions {
  std::string version;
  std::vector<std::string> filters;
  std::string device;
  std::string output = "-";
  bool json = false;
  unsigned timeout = 300;  ///< Seconds for each check.
};

/// Writes the report, and then throws unless all is well.
void selftest(const SelftestOptions& options);

}  // namespace wavekiln::cli
