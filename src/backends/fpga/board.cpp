// The host's side of AXI4-Lite, and the steps of a launch, as a driver for a real board would take
// them.
#include "backends/fpga/board.h"

#include <algorithm>

#include "emit/verilog/interface.h"

namespace wavekiln::fpga {

namespace registers = emit::verilog::registers;

struct Board::Send {
  Channel<std::uint32_t>& channel;
  std::uint32_t value;
  bool passed = false;
};

Board::Board(const Exports& circuit, const BusOptions& options)
    : circuit_(&circuit),
      model_(circuit.create(), circuit.destroy),
      memory_(options),
      stalls_(options.stall_seed, 5) {
  pins_.reset = true;
  // As many as AMD asks of the systems around its AXI cores.
  for (int cycle = 0; cycle < 16; ++cycle) circuit_->tick(model_.get(), pins_);
  pins_.reset = false;
  const auto& [memory, control, reset, interrupt] = pins_;
  if (memory.ar.valid || memory.aw.valid || memory.w.valid || control.r.valid || control.b.valid) {
    broken_protocol("some channel", "VALID is high during the reset");
  }
}

void Board::adopt(const Exports& circuit) {
  if (std::string_view(circuit.lineage) == circuit_->lineage) circuit_ = &circuit;
}

void Board::tick() {
  memory_.drive(pins_.memory);
  circuit_->tick(model_.get(), pins_);
  memory_.clock(pins_.memory);
  r_.check(pins_.control.r);
  b_.check(pins_.control.b);
}

std::uint32_t Board::transact(std::span<Send> sends, Channel<Word>& answer) {
  constexpr int patience = 10'000;
  for (int cycle = 0; cycle < patience; ++cycle) {
    const bool asked = std::ranges::all_of(sends, &Send::passed);
    for (auto& [channel, value, passed] : sends) {
      channel.valid = channel.valid || (!passed && !stalls_.now());
      channel.payload = channel.valid ? value : 0;
    }
    answer.ready = !stalls_.now();
    tick();
    if (answer.valid && !asked) broken_protocol("the registers", "an answer came unasked");
    for (auto& [channel, value, passed] : sends) {
      passed = passed || channel.passes();
      channel.valid = channel.valid && !passed;
    }
    if (!answer.passes()) continue;
    answer.ready = false;
    if (answer.payload.response != Response::okay) {
      broken_protocol("the registers", text("{:#x} was refused", sends[0].value));
    }
    return answer.payload.data;
  }
  broken_protocol("the registers", text("{:#x} gave no answer", sends[0].value));
}

void Board::write_register(std::uint32_t address, std::uint32_t value) {
  std::array sends{Send{pins_.control.aw, address}, Send{pins_.control.w, value}};
  transact(sends, pins_.control.b);
}

std::uint32_t Board::read_register(std::uint32_t address) {
  std::array sends{Send{pins_.control.ar, address}};
  return transact(sends, pins_.control.r);
}

void Board::start(const ir::Size3& groups, std::span<const std::uint64_t> params,
                  std::vector<Window> windows) {
  for (std::uint32_t axis = 0; axis < 3; ++axis) {
    write_register(registers::groups + 4 * axis, groups[axis]);
  }
  for (std::size_t i = 0; i < params.size(); ++i) {
    write_register(registers::param(i), static_cast<std::uint32_t>(params[i]));
    write_register(registers::param(i) + 4, static_cast<std::uint32_t>(params[i] >> 32));
  }
  if (!memory_.is_idle() || fault()) broken_protocol("memory", "it was used before the start");
  memory_.open(std::move(windows));
  write_register(registers::control, registers::start);
  // The read also gives the last launch's interrupt time to fall.
  if ((read_register(registers::status) & (registers::busy | registers::done)) == 0) {
    broken_protocol("the registers", "the circuit did not start");
  }
}

bool Board::run(std::uint64_t cycles) {
  for (; cycles > 0 && !pins_.interrupt; --cycles) tick();
  return pins_.interrupt;
}

std::uint64_t Board::finish() {
  if (!memory_.is_idle()) broken_protocol("memory", "the interrupt came before the last answer");
  memory_.open({});
  const std::uint32_t expected = registers::done | (fault() ? registers::bus_error : 0);
  if (const std::uint32_t status = read_register(registers::status); status != expected) {
    broken_protocol("the registers", text("the status is {}, not {}", status, expected));
  }
  const std::uint64_t low = read_register(registers::cycles);
  return low | std::uint64_t{read_register(registers::cycles + 4)} << 32;
}

}  // namespace wavekiln::fpga
