// Describes the device, or runs checks on it.
#include "cli/selftest/checks/checks.h"

#include <algorithm>
#include <cstdio>

#include "cli/json.h"
#include "cli/selftest/privacy.h"
#include "cli/selftest/protocol.h"
#include "support/error.h"

namespace wavekiln::cli {
namespace {

/// It starts a line of its own, whatever a driver has printed.
void say(std::string_view mark, std::string_view words) {
  std::fputs(text("\n{}{}\n", mark, words).c_str(), stdout);
  std::fflush(stdout);
}

/// The id comes last, and so tells that nothing is missing.
void describe(DeviceInfo device, const std::vector<Check>& checks) {
  std::vector<std::string> facts;
  for (std::string* fact : {&device.name, &device.family, &device.architecture, &device.driver}) {
    *fact = without_private_names(*fact);
    if (!fact->empty()) facts.push_back(*fact);
  }
  for (const Check& check : checks) say(marks::check, check.name);
  say(marks::device_summary, join(facts, ", "));
  say(marks::device_json, to_anonymous_json(device));
  say(marks::device_id, device.id);
}

/// Gives the mark for the outcome.
std::string_view attempt(const Check& check, const Device& device) {
  try {
    check.run(device);
    device.synchronize();
    return marks::passed;
  } catch (const Skipped& skipped) {
    say("", skipped.reason);
    return marks::skipped;
  } catch (const Error& error) {
    const bool is_wrong_result = std::string_view(error.what()).starts_with("wrong result");
    say(is_wrong_result ? "" : text("{}: ", to_string(error.code())), error.what());
  } catch (const std::exception& error) {
    say("", error.what());
  }
  return marks::failed;
}

}  // namespace

int run_checks(const std::vector<std::string>& words, const std::function<Device()>& open) {
  std::vector<Check> checks;
  add_runtime_checks(checks);
  add_operation_checks(checks);
  add_random_checks(checks);
  try {
    const Device device = open();
    if (words == std::vector<std::string>{"--describe"}) {
      describe(device.info(), checks);
      return 0;
    }
    for (const std::string& name : words) {
      const auto check = std::ranges::find(checks, name, &Check::name);
      if (check == checks.end()) fail(ErrorCode::invalid_argument, "\"{}\" is no check", name);
      say(marks::started, name);
      const std::string_view outcome = attempt(*check, device);
      say(outcome, name);
      // It may have left the driver in any state, so the rest get a new process.
      if (outcome == marks::failed) return 1;
    }
    return 0;
  } catch (const Error& error) {
    say("", error.what());
    return error.code() == ErrorCode::invalid_argument ? 2 : 1;
  }
}

}  // namespace wavekiln::cli
