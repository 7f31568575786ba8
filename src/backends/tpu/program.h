// A kernel, with a compiled program for each shape of launch that it has had.
#pragma once

#include "backends/tpu/memory.h"
#include "emit/stablehlo/kernel.h"

namespace wavekiln::tpu {

/// A launch's arguments, sorted into what is compiled in and what is passed.
struct Binding {
  Binding(const emit::stablehlo::Kernel& kernel, const ir::Size3& groups,
          std::span<const hal::Argument> arguments);

  /// Each storage has just the bytes that the arguments reach.
  emit::stablehlo::Launch launch;
  std::vector<hal::Allocation*> allocations;  ///< One for each storage.
  std::vector<std::uint64_t> passed;
};

class Program final : public hal::Program {
 public:
  explicit Program(ir::Module module) : kernel_(std::move(module)) {}

  void launch(Stream& stream, Memory& memory, const ir::Size3& groups,
              std::span<const hal::Argument> arguments);

 private:
  emit::stablehlo::Kernel kernel_;
  ProgramCache<emit::stablehlo::Launch> programs_;
};

}  // namespace wavekiln::tpu
