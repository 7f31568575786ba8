// The back ends, in order of preference, and the devices that they report.
#pragma once

#include <deque>
#include <optional>
#include <span>
#include <string_view>

#include "hal/backend.h"
#include "runtime/device_ranks.h"

namespace wavekiln::runtime {

struct BackendEntry {
  std::string_view name;
  hal::Backend& (*instance)() = nullptr;  ///< Null if it is not in this build.
  std::string_view title;                 ///< For people, if not its name.
  std::string_view target;                ///< The language that `generate_code` knows it by.
  bool has_textures = false;              ///< Otherwise it keeps every image in a buffer.
  bool has_driver = true;
};

std::span<const BackendEntry> backend_entries();

/// Throws `invalid_argument` for a name that is no back end's.
const BackendEntry& find_backend(std::string_view name);

/// Throws `unavailable`, with the reason, for a back end that is not in this build.
hal::Backend& require_backend(const BackendEntry& entry);

struct ListedDevice {
  hal::Backend* backend = nullptr;
  std::size_t index = 0;
  DeviceInfo info;
};

/// A back end's devices, best first. Throws, with the reason, if it has none.
std::vector<ListedDevice> list_devices(const BackendEntry& entry);

/// The devices of all back ends, best first. A driver is loaded only once all hardware before it
/// has been given.
class DeviceWalk {
 public:
  std::optional<ListedDevice> next();

 private:
  std::span<const BackendEntry> unasked_ = backend_entries();
  std::deque<ListedDevice> hardware_;
  std::deque<ListedDevice> last_resorts_;
};

}  // namespace wavekiln::runtime
