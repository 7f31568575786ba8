// A device's debug options, a pretended loss, and simulators of other subgroup sizes.
#include "runtime/debug_options.h"

#include <array>

#include "runtime/device_state.h"
#include "runtime/registry.h"
#include "support/error.h"
#include "support/host.h"

namespace wavekiln {
namespace {

std::uint32_t checked_subgroup_size(std::string_view size, std::string_view source) {
  constexpr std::array sizes{0U, 1U, 2U, 4U, 8U, 16U, 32U, 64U};
  for (const std::uint32_t known : sizes) {
    if (size == text("{}", known)) return known;
  }
  fail(ErrorCode::invalid_argument, R"({}: "{}" is no subgroup size; the simulator takes {})",
       source, size, join(sizes, ", "));
}

bool switch_from(const char* variable, bool otherwise) {
  const std::optional<std::string> value = environment(variable);
  if (!value) return otherwise;
  for (const std::string_view word : {"1", "on", "ON", "true", "yes"}) {
    if (*value == word) return true;
  }
  for (const std::string_view word : {"0", "off", "OFF", "false", "no"}) {
    if (*value == word) return false;
  }
  fail(ErrorCode::invalid_argument, R"({} is "{}"; it takes 1 or 0)", variable, *value);
}

}  // namespace

DebugOptions runtime::initial_debug_options(const DeviceInfo& device) {
  const bool cpu = device.kind == DeviceKind::cpu;
  return {.check_bounds = switch_from("WAVEKILN_CHECK_BOUNDS", false),
          .optimize = switch_from("WAVEKILN_OPTIMIZE", !is_interpreter(device)),
          .breakpoints = switch_from("WAVEKILN_BREAKPOINTS", cpu && under_debugger())};
}

std::optional<std::uint32_t> runtime::preset_subgroup_size() {
  constexpr const char* variable = "WAVEKILN_SUBGROUP_SIZE";
  const std::optional<std::string> size = environment(variable);
  if (!size) return std::nullopt;
  return checked_subgroup_size(*size, variable);
}

DebugOptions debug_options(const Device& device) {
  detail::DeviceState& state = detail::Access::state(device);
  const std::scoped_lock lock(state.mutex);
  return state.options;
}

void set_debug_options(const Device& device, const DebugOptions& options) {
  detail::DeviceState& state = detail::Access::state(device);
  const std::scoped_lock lock(state.mutex);
  if (state.options == options) return;
  state.queues.before_unloading();
  state.kernels.clear();
  state.options = options;
}

void simulate_device_loss(const Device& device) {
  detail::Access::state(device).pretends_loss = true;
}

Device open_simulator(std::uint32_t subgroup_size) {
  auto listed = runtime::list_devices(runtime::find_backend(runtime::interpreter_name))[0];
  listed.info.subgroup_size = checked_subgroup_size(text("{}", subgroup_size), "open_simulator");
  return Device(std::make_shared<detail::DeviceState>(
      listed.info, listed.backend->open(listed.index, listed.info)));
}

}  // namespace wavekiln
