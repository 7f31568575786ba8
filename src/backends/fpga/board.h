// A simulated circuit with what surrounds it on a board: a clock, a reset, memory, and a host that
// knows it only by its AXI4-Lite registers and its interrupt.
#pragma once

#include <memory>
#include <span>

#include "backends/fpga/memory_model.h"
#include "ir/module.h"

namespace wavekiln::fpga {

class Board {
 public:
  /// Resets the circuit.
  Board(const Exports& circuit, const BusOptions& options);

  /// Goes on with another build of the circuit, if that can take over its state.
  void adopt(const Exports& circuit);

  /// `params` are scalars' bits and buffers' addresses.
  void start(const ir::Size3& groups, std::span<const std::uint64_t> params,
             std::vector<Window> windows);
  /// Gives whether the circuit is done, which ends the run early.
  bool run(std::uint64_t cycles);
  /// Once it is done. Gives the cycles that the circuit counted.
  std::uint64_t finish();

  [[nodiscard]] const std::optional<Fault>& fault() const { return memory_.fault(); }

 private:
  void tick();
  void write_register(std::uint32_t address, std::uint32_t value);
  std::uint32_t read_register(std::uint32_t address);
  struct Send;
  std::uint32_t transact(std::span<Send> sends, Channel<Word>& answer);

  const Exports* circuit_;
  std::unique_ptr<void, void (*)(void*)> model_;
  Pins pins_{};
  MemoryModel memory_;
  Stalls stalls_;
  HoldChecker<Word> r_{"the registers' R"}, b_{"the registers' B"};
};

}  // namespace wavekiln::fpga
