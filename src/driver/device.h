// A logical device: what the application enabled, and its queues.
#pragma once

#include <deque>

#include "driver/addresses.h"
#include "driver/call.h"
#include "driver/capabilities.h"
#include "driver/monitor.h"
#include "driver/object.h"
#include "driver/queue.h"

namespace wavekiln::driver {

class FrameFiles;

class Device : public Object {
 public:
  explicit Device(const VkDeviceCreateInfo& info);
  ~Device();

  /// Takes an extension's name or a feature's.
  [[nodiscard]] bool enables(std::string_view name) const { return enabled_.contains(name); }

  /// Whether WAVEKILN_CHECK has shaders run under the checker.
  const bool checks;
  const std::unique_ptr<FrameFiles> frame_files;  ///< Null unless they are wanted.
  AddressBook addresses;                          ///< Kept only if it `checks`.
  Monitor monitor;
  std::deque<Queue> queues;

 private:
  Names enabled_;
};
WK_HANDLE(VkDevice, Device);

}  // namespace wavekiln::driver
