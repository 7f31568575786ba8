// The wires of emit/verilog/interface.h as plain data, and the calls that a simulated circuit's
// library exports. This file is compiled into that library too, as C++17.
#pragma once

#include <array>
#include <cstdint>

namespace wavekiln::fpga {

inline constexpr std::uint32_t beat_bytes = 16;
using Beat = std::array<unsigned char, beat_bytes>;

struct Request {
  std::uint32_t address;
  std::uint8_t id, length, size, burst, protection;
};

struct WriteData {
  Beat data;
  std::uint16_t strobes;
  bool last;
};

enum class Response : std::uint8_t { okay, exclusive_okay, subordinate_error, decode_error };

struct Answer {
  Beat data;  ///< Of a read.
  std::uint8_t id;
  Response response;
};

/// A register's contents, or with none the answer to a write.
struct Word {
  std::uint32_t data;
  Response response;
};

/// The payload passes at a rising edge of the clock at which both flags are set.
template <class Payload>
struct Channel {
  Payload payload;
  bool valid;
  bool ready;
  [[nodiscard]] bool passes() const { return valid && ready; }
};

struct MemoryPort {
  Channel<Request> ar, aw;
  Channel<WriteData> w;
  Channel<Answer> r, b;
};

struct ControlPort {
  Channel<std::uint32_t> ar, aw, w;
  Channel<Word> r, b;
};

struct Pins {
  MemoryPort memory;
  ControlPort control;
  bool reset;
  bool interrupt;
};

struct Exports {
  /// Two libraries with the same text here can run each other's models.
  const char* lineage;
  void* (*create)();
  void (*destroy)(void* model);
  /// Drives the inputs, notes the outputs as they then stand, and gives a rising edge.
  void (*tick)(void* model, Pins& pins);
};

}  // namespace wavekiln::fpga
