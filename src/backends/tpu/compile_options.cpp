// The numbers of the fields are those in compile_options.proto and xla_data.proto.
#include "backends/tpu/compile_options.h"

#include <cstdint>

namespace wavekiln::tpu {
namespace {

std::string varint(std::uint64_t value) {
  std::string bytes;
  for (; value >= 0x80; value >>= 7) bytes += static_cast<char>(value | 0x80);
  return bytes + static_cast<char>(value);
}

std::string number(std::uint64_t field, std::int64_t value) {
  return varint(field << 3) + varint(static_cast<std::uint64_t>(value));
}

std::string nested(std::uint64_t field, const std::string& contents) {
  return varint(field << 3 | 2) + varint(contents.size()) + contents;
}

/// An entry of `env_option_overrides` that sets a flag to false.
std::string switched_off(const char* flag) {
  return nested(7, nested(1, flag) + nested(2, number(2, 0)));
}

}  // namespace

std::string compile_options(int device_id) {
  // One replica of one computation, on that device.
  const std::string assignment = number(1, 1) + number(2, 1) + nested(3, number(1, device_id));
  // No device ordinal, one replica and one partition.
  const std::string build = number(1, -1) + number(4, 1) + number(5, 1) + nested(9, assignment);
  // XLA would drop a conversion to a 16-bit float if it saw the one back.
  return nested(3, build) + switched_off("xla_allow_excess_precision");
}

}  // namespace wavekiln::tpu
