// How every generated circuit meets the rest of a chip: its ports and its registers.
//
// The ports of the top module are the same for every kernel:
//
//   aclk, aresetn   All happens at the rising edge. The reset is synchronous and active low.
//   irq             Out, for an interrupt: the `done` bit of the status.
//   s_axi_*         An AXI4-Lite subordinate with 12 bits of address and 32 of data:
//                   aw{valid,ready,addr}  w{valid,ready,data,strb}  b{valid,ready,resp}
//                   ar{valid,ready,addr}  r{valid,ready,data,resp}
//   m_axi_*         An AXI4 manager with 32 bits of address, 4 of ID and `data_bits` of data:
//                   aw{valid,ready,id,addr,len,size,burst,prot}  w{valid,ready,data,strb,last}
//                   b{valid,ready,id,resp}
//                   ar{valid,ready,id,addr,len,size,burst,prot}  r{valid,ready,id,data,resp,last}
//
// Each memory transaction is one aligned beat of the bus's full width, and many are in flight.
// Answers with different IDs may come in any order. A buffer's first and last beat are read whole.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace wavekiln::emit::verilog {

inline constexpr std::string_view top_module = "wavekiln_kernel";

/// Byte addresses of the 32-bit registers. Those that a host writes read as 0, and are to be left
/// alone while the circuit is busy. A circuit runs any number of launches after one reset.
namespace registers {

inline constexpr std::uint32_t control = 0x00;  ///< Writing `start` runs the whole grid.
inline constexpr std::uint32_t status = 0x04;
/// Two words, the low one first: clock cycles for which the last launch was busy.
inline constexpr std::uint32_t cycles = 0x08;
/// Three words: workgroups along x, y and z. A launch with a 0 among them runs no thread.
inline constexpr std::uint32_t groups = 0x10;

/// Two words, the low one first: a scalar's bits, or the address of a buffer, which is a multiple
/// of the size of the widest access to it.
constexpr std::uint32_t param(std::size_t index) {
  return 0x20 + 8 * static_cast<std::uint32_t>(index);
}
inline constexpr std::size_t max_params = (0x1000 - 0x20) / 8;

inline constexpr std::uint32_t start = 1;

// Bits of the status. A start clears `done` and `bus_error`.
inline constexpr std::uint32_t busy = 1;
inline constexpr std::uint32_t done = 2;  ///< Every thread has ended and every write is answered.
/// Memory answered SLVERR or DECERR. No more threads start, and the launch still comes to `done`.
inline constexpr std::uint32_t bus_error = 4;

}  // namespace registers
}  // namespace wavekiln::emit::verilog
