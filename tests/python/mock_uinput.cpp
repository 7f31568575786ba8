// Preloaded, this makes a plain file behave as /dev/uinput. It keeps the kernel's rules on setting
// up a device and on which events pass, and appends a line to the file for each event that does.
#include <fcntl.h>
#include <linux/uinput.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <cstdarg>
#include <cstdint>
#include <map>
#include <set>
#include <span>
#include <string>

namespace {

using Code = std::pair<int, int>;  // With its type.

struct Device {
  std::string name;
  bool created = false;
  std::set<int> types;
  std::set<Code> codes;
  std::map<Code, int> values;
  std::string pending;  ///< Readers get nothing before the report's end.
};

Device* device_of(int file, bool make) {
  static auto& devices = *new std::map<int, Device>;
  return make || devices.contains(file) ? &devices[file] : nullptr;
}

void note(int file, const std::string& lines) {
  fcntl(file, F_SETFL, O_APPEND);
  syscall(SYS_write, file, lines.data(), lines.size());
}

int invalid() {
  errno = EINVAL;
  return -1;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int ioctl(int file, unsigned long request, ...) {
  std::va_list rest;
  va_start(rest, request);
  const auto argument = va_arg(rest, std::uintptr_t);
  va_end(rest);
  if (_IOC_TYPE(request) != UINPUT_IOCTL_BASE) return syscall(SYS_ioctl, file, request, argument);
  Device& device = *device_of(file, true);
  if (device.created) return invalid();
  const int bit = static_cast<int>(argument);
  switch (request) {
    case UI_SET_EVBIT: device.types.insert(bit); return 0;
    case UI_SET_KEYBIT: device.codes.insert({EV_KEY, bit}); return 0;
    case UI_SET_RELBIT: device.codes.insert({EV_REL, bit}); return 0;
    case UI_SET_ABSBIT: device.codes.insert({EV_ABS, bit}); return 0;
    case UI_DEV_SETUP: device.name = reinterpret_cast<uinput_setup*>(argument)->name; return 0;
    case UI_ABS_SETUP: {
      const auto& [axis, range] = *reinterpret_cast<uinput_abs_setup*>(argument);
      note(file, "range," + std::to_string(axis) + ',' + std::to_string(range.minimum) + ',' +
                     std::to_string(range.maximum) + '\n');
      return 0;
    }
    case UI_DEV_CREATE:
      device.created = !device.name.empty();
      return device.created ? 0 : invalid();
    default: return invalid();
  }
}

extern "C" ssize_t write(int file, const void* bytes, std::size_t size) {
  Device* device = device_of(file, false);
  if (device == nullptr) return syscall(SYS_write, file, bytes, size);
  if (!device->created || size % sizeof(input_event) != 0) return invalid();
  for (const input_event& event :
       std::span(static_cast<const input_event*>(bytes), size / sizeof(input_event))) {
    const Code code{event.type, event.code};
    if (code == Code{EV_SYN, SYN_REPORT}) {
      note(file, device->pending);
      device->pending.clear();
    } else if (device->types.contains(event.type) && device->codes.contains(code) &&
               event.value != device->values[code]) {
      if (event.type != EV_REL) device->values[code] = event.value;
      device->pending += device->name + ',' + std::to_string(event.type) + ',' +
                         std::to_string(event.code) + ',' + std::to_string(event.value) + '\n';
    }
  }
  return static_cast<ssize_t>(size);
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
