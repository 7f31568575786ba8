// Seeded random kernels, optimised and run on the device, against the interpreter's run of them as
// they were generated.
#include "cli/selftest/checks/checks.h"
#include "passes/optimize.h"
#include "random/kernels/run.h"
#include "runtime/device_state.h"
#include "runtime/requirements.h"
#include "support/error.h"

namespace wavekiln::cli {
namespace {

constexpr unsigned seeds = 200;

void check_seed(const Device& device, unsigned seed) {
  const test::RandomKernel kernel = test::random_kernel(seed, device.info());
  ir::Module module = kernel.module;
  passes::optimize(module);
  try {
    runtime::check_requirements(module, device.info());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::unsupported && error.code() != ErrorCode::limit_exceeded) throw;
    throw Skipped{error.what()};
  }
  const test::Buffers expected = test::simulate(kernel, kernel.module);
  detail::DeviceState& state = detail::Access::state(device);
  const auto lock = state.enter();
  const test::Buffers actual = test::run(*state.device, module, kernel.groups, kernel.buffers);
  if (const auto difference = test::find_difference(kernel, expected, actual)) {
    fail(ErrorCode::internal, "wrong result: {}", *difference);
  }
}

}  // namespace

void add_random_checks(std::vector<Check>& checks) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    checks.push_back(
        {text("random/{}", seed), [seed](const Device& device) { check_seed(device, seed); }});
  }
}

}  // namespace wavekiln::cli
