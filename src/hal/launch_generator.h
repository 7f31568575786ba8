// For a back end whose code stands for one launch, and so depends on its grid and arguments.
#pragma once

#include <functional>
#include <string>

#include "hal/resources.h"

namespace wavekiln::hal {

/// A `Backend` derives from this too. It then takes the place of `CodeGenerator::generate`.
class LaunchGenerator {
 public:
  using Generate = std::function<std::string(const ir::Size3&, std::span<const Argument>)>;

  /// The arguments' allocations need only differ in their addresses.
  virtual Generate launch_generator(ir::Module module) = 0;

 protected:
  ~LaunchGenerator() = default;
};

}  // namespace wavekiln::hal
