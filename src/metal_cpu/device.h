// MTLDevice and MTLBuffer, and the two kinds of Mac that the library can play.
#pragma once

#include <span>

#include "metal_cpu/foundation.h"

namespace wavekiln::metal_cpu {

struct Size {
  UInt width;
  UInt height;
  UInt depth;
};

struct Profile {
  const char* name;
  bool apple;  ///< Apple9 on macOS 15. Otherwise Mac2 on macOS 11.
  std::uint32_t simd_width;
  UInt newest_language;     ///< An MTLLanguageVersion.
  UInt constant_alignment;  ///< Of a buffer's offset in the constant address space.
};

inline constexpr UInt max_group_threads = 1024;
inline constexpr UInt max_threadgroup_bytes = 32768;

/// Whether the system that is being played is recent enough to have a method.
bool system_has(SEL selector);
/// Reports an unrecognized selector unless it has.
void require_recent_system();

struct Device : Object {
  const Profile* profile = nullptr;
};

struct Buffer : Object {
  Ref<Device> device;
  std::span<std::byte> bytes;
  std::size_t mapped = 0;  ///< With a page that faults after the last.
  UInt options = 0;

  ~Buffer();
  /// Reports misuse if the part is not inside.
  [[nodiscard]] std::span<std::byte> part(UInt offset, UInt size) const;
};

}  // namespace wavekiln::metal_cpu
