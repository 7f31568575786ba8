// Lists and opens devices for the back ends that run on a context.
#pragma once

#include <mutex>

#include "gl/platform.h"
#include "hal/backend.h"

namespace wavekiln::gl {

/// Whether the host's processor does the device's work.
bool is_software(const Driver& driver);

class Backend : public hal::Backend {
 public:
  /// It takes the devices that offer at least this version.
  Backend(Api api, Version version) : api_(api), version_(version) {}

  std::vector<DeviceInfo> list_devices() final;
  std::unique_ptr<hal::Device> open(std::size_t index, const DeviceInfo& info) final;

 private:
  /// Adds the limits, types and capabilities to the names, kind, memory and uuid. It runs as the
  /// context's work, and throws `unavailable` for a device that will not do.
  virtual void describe(Context& context, DeviceInfo& info) = 0;
  virtual std::unique_ptr<hal::Device> make_device(std::unique_ptr<Context> context,
                                                   const DeviceInfo& info) = 0;

  struct Listed {
    Adapter adapter;
    DeviceInfo info;
  };
  /// Kept, because asking takes a context. A failure is not: the next call tries again.
  const std::vector<Listed>& listed();

  Api api_;
  Version version_;
  std::mutex mutex_;
  std::vector<Listed> listed_;
};

}  // namespace wavekiln::gl
