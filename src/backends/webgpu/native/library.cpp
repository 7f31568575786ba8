// Structures change between major versions, so nothing else is called until the version is known.
#include "backends/webgpu/native/library.h"

#include "support/error.h"
#include "support/shared_library.h"

namespace wavekiln::webgpu {

Library::Library() {
  const std::string remedy =
      text("install wgpu-native {}, as scripts/setup does", abi::major_version);
  const SharedLibrary file(
      {.title = "wgpu-native",
       .names = {"libwgpu_native.so", "libwgpu_native.dylib", "wgpu_native.dll"},
       .variable = "WAVEKILN_WGPU",
       .remedy = remedy});
  path = file.path();
  const auto get_version = reinterpret_cast<std::uint32_t (*)()>(file.find("wgpuGetVersion"));
  const std::uint32_t number = get_version != nullptr ? get_version() : 0;
  version = text("{}.{}.{}.{}", number >> 24, number >> 16 & 255, number >> 8 & 255, number & 255);
  if (number == 0) {
    fail(ErrorCode::unavailable, "{} does not say which version of wgpu-native it is; {}", path,
         remedy);
  }
  if (number >> 24 != abi::major_version) {
    fail(ErrorCode::unavailable, "{} is wgpu-native {}, whose interface differs from ours; {}",
         path, version, remedy);
  }
#define WK_WEBGPU_BIND(name, ...) file.bind(name, #name);
  WK_WEBGPU_FUNCTIONS(WK_WEBGPU_BIND)
#undef WK_WEBGPU_BIND
}

std::string string_of(abi::StringView view) {
  if (view.data == nullptr) return {};
  return view.length == SIZE_MAX ? std::string(view.data) : std::string(view.data, view.length);
}

}  // namespace wavekiln::webgpu
