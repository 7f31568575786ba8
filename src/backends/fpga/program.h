// A kernel as a circuit, and launches of it.
#pragma once

#include <chrono>

#include "backends/fpga/board.h"
#include "emit/verilog/source.h"
#include "hal/resources.h"
#include "support/host_memory.h"

namespace wavekiln::fpga {

struct Allocation : hal::Allocation {
  HostMemory memory;
  std::uint32_t address = 0;  ///< Where circuits see it.
};

/// Takes what `hal::Device::compile` takes.
emit::verilog::Source make_verilog(ir::Module module, const DeviceInfo& device);

class Program final : public hal::Program {
 public:
  Program(ir::Module module, const DeviceInfo& device, const BusOptions& options);

  /// Gives the cycles that it took. Throws `kernel_fault` for an access outside the arguments.
  std::uint64_t launch(const ir::Size3& groups, std::span<const hal::Argument> arguments);

 private:
  using Clock = std::chrono::steady_clock;

  void run(Board& board);
  [[noreturn]] void report(const Fault& fault, std::span<const hal::Argument> arguments) const;

  std::string kernel_;
  std::vector<ir::Param> params_;
  BusOptions options_;
  emit::verilog::Source source_;
  const Exports* circuit_;
  /// How much longer the quick build is to run; nothing once it has been replaced.
  std::optional<Clock::duration> until_optimised_;
  std::unique_ptr<Board> board_;  ///< Kept between launches, unless one fails.
};

}  // namespace wavekiln::fpga
