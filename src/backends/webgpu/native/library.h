// wgpu-native, loaded at run time, and ownership of its objects.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "backends/webgpu/native/abi.h"

namespace wavekiln::webgpu {

struct Library : abi::Functions {
  /// Throws `unavailable` if there is none, or if it is not the version that abi.h declares.
  /// WAVEKILN_WGPU may name the file.
  Library();

  std::string path;
  std::string version;  ///< "27.0.4.0"
};

template <class Handle>
struct Release {
  void (*release)(Handle) = nullptr;
  void operator()(Handle handle) const { release(handle); }
};

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, Release<Handle>>;

template <class Handle>
Owned<Handle> own(Handle handle, void (*release)(Handle)) {
  return {handle, {release}};
}

inline abi::StringView view_of(std::string_view text) { return {text.data(), text.size()}; }
std::string string_of(abi::StringView view);

}  // namespace wavekiln::webgpu
