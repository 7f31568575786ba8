// Turns a kernel into a circuit, written in Verilog-2005. interface.h says how to drive it.
#pragma once

#include <string>

#include "emit/verilog/interface.h"
#include "ir/module.h"

namespace wavekiln::emit::verilog {

struct Options {
  /// The width of the memory bus: 64 or 128. A pipeline keeps up one thread a cycle while what a
  /// thread reads, and what it writes, each fit in this.
  std::uint32_t data_bits = 128;
};

struct Source {
  std::string text;  ///< One file: `top_module` and the library modules that it uses.
  /// Whether a thread can enter on each cycle. Otherwise a state machine runs them in turn.
  bool pipelined = false;
};

/// The bytes that all arrays of one thread may take.
inline constexpr std::uint64_t max_thread_bytes = 1 << 20;

/// Takes a verified thread-level kernel, with any element types and with atomics. Its parameters
/// keep their places. Throws `unsupported`, with the name and the line, for barriers, shared
/// memory, subgroup operations, images, `print` and assertions.
Source generate(ir::Module module, const Options& options = {});

}  // namespace wavekiln::emit::verilog
