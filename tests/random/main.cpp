// Usage: random_tests FIRST_SEED COUNT ROUTE
//
// Holds random kernels, as they were generated and optimised, to what the simulator gives for the
// former. A route is a back end's name, or `spirv` for the simulator after a write and a read.
//
// A route whose device cannot be opened counts as skipped, unless the comma-separated
// WAVEKILN_EXPECT names it.
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstring>
#include <iostream>

#include "ir/text.h"
#include "ir/verify.h"
#include "passes/optimize.h"
#include "random/kernels/run.h"
#include "random/round_trip.h"
#include "runtime/registry.h"
#include "support/format.h"
#include "support/host.h"

namespace wavekiln::test {
namespace {

constexpr int skipped = 77;
/// Only so many failures are shown with their code.
constexpr unsigned most_listings = 3;

/// What to say if the compiler or a driver crashes.
std::array<char, 64> last_words;

extern "C" void report_crash(int signal) {
  [[maybe_unused]] const auto written =
      write(STDOUT_FILENO, last_words.data(), std::strlen(last_words.data()));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

class Route {
 public:
  explicit Route(const std::string& name) : name_(name) {
    if (name == "spirv" || name == "simulated") return;
    const runtime::ListedDevice listed = runtime::list_devices(runtime::find_backend(name))[0];
    device_ = listed.backend->open(listed.index, listed.info);
    info_ = listed.info;
    std::cout << "Device: " << listed.info.id << " (" << listed.info.name << ")\n";
  }

  /// Reports a difference or an error, and gives whether there was none.
  bool check(unsigned seed, bool with_listing) {
    constexpr std::array sizes{32U, 4U, 8U, 64U};
    const RandomKernel kernel = device_ ? random_kernel(seed, info_)
                                        : random_kernel(seed, sizes.at(seed / 3 % sizes.size()));
    ir::Module module = kernel.module;
    bool optimised = false;
    std::optional<std::string> problem;
    try {
      ir::verify(module);
      const Buffers expected = simulate(kernel, module);
      if (name_ != "simulated")
        problem = find_difference(kernel, expected, take(kernel, module, false, seed));
      if (!problem) {
        optimised = true;
        passes::optimize(module);
        ir::verify(module);
        problem = find_difference(kernel, expected, take(kernel, module, true, seed));
      }
    } catch (const Error& error) {
      problem = error.what();
    }
    if (!problem) return true;
    std::cout << text("FAILED seed {} on {}, {}: {}\n", seed, name_,
                      optimised ? "optimised" : "as generated", *problem);
    if (with_listing) std::cout << ir::print(kernel.module) << (optimised ? ir::print(module) : "");
    return false;
  }

 private:
  Buffers take(const RandomKernel& kernel, const ir::Module& module, bool optimised,
               unsigned seed) {
    if (name_ == "spirv") return run_round_trip(kernel, module, optimised, seed % 11);
    return run(device_ ? *device_ : simulator(), module, kernel.groups, kernel.buffers);
  }

  std::string name_;
  std::unique_ptr<hal::Device> device_;
  DeviceInfo info_;
};

std::optional<unsigned> number(std::string_view digits) {
  unsigned value = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return error == std::errc{} && end == digits.data() + digits.size() ? std::optional(value)
                                                                      : std::nullopt;
}

int check_seeds(unsigned first, unsigned count, const std::string& name) {
  std::optional<Route> route;
  try {
    route.emplace(name);
  } catch (const Error& error) {
    std::cout << error.what() << '\n';
    const std::string expected = "," + environment("WAVEKILN_EXPECT").value_or("") + ",";
    return error.code() == ErrorCode::unavailable &&
                   expected.find("," + name + ",") == std::string::npos
               ? skipped
               : 1;
  }
  for (const int signal : {SIGSEGV, SIGABRT, SIGFPE, SIGILL, SIGTERM})
    std::signal(signal, report_crash);
  unsigned failures = 0;
  for (unsigned done = 0; done < count; ++done) {
    last_words = {};
    text("FAILED seed {} on {}: ended by a signal\n", first + done, name)
        .copy(last_words.data(), last_words.size() - 1);
    failures += route->check(first + done, failures < most_listings) ? 0 : 1;
  }
  std::cout << text("{}: {} of {} seeds from {} failed\n", name, failures, count, first);
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace wavekiln::test

int main(int argc, char** argv) {
  using wavekiln::test::number;
  std::cout << std::unitbuf;
  const auto first = argc == 4 ? number(argv[1]) : std::nullopt;
  const auto count = argc == 4 ? number(argv[2]) : std::nullopt;
  if (!first || !count) {
    std::cerr << "Usage: random_tests FIRST_SEED COUNT BACKEND|spirv\n";
    return 2;
  }
  return wavekiln::test::check_seeds(*first, *count, argv[3]);
}
