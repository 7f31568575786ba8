// The program that `wavekiln selftest` runs, on the device that WAVEKILN_DEVICE names.
#include "cli/selftest/checks/checks.h"

int main(int argc, char** argv) {
  return wavekiln::cli::run_checks({argv + 1, argv + argc}, [] { return wavekiln::open_device(); });
}
