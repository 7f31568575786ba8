// Shows the code that Wavekiln generates, with no device or driver needed.
#pragma once

#include <wavekiln/device.h>

namespace wavekiln::experimental {

/// One kernel in the target's language.
struct GeneratedCode {
  std::string kernel;    ///< The kernel's name.
  std::string contents;  ///< Source text, or the bytes of a SPIR-V module.
};

/// Calls `work` with a device that runs nothing and holds no data, and gives the code of each
/// distinct kernel launched on it, in order. `target` is one that `wavekiln compile` takes.
WK_API std::vector<GeneratedCode> generate_code(std::string_view target,
                                                const std::function<void(const Device&)>& work);

}  // namespace wavekiln::experimental
