// Runs thread-level IR directly, checking as it goes. It is the oracle for the other back ends.
#pragma once

#include <cstddef>
#include <span>

#include "interp/initialised.h"
#include "ir/evaluate.h"
#include "ir/module.h"

namespace wavekiln::interp {

/// The value of one parameter: a buffer's memory, or a scalar's bits.
struct Argument {
  std::span<std::byte> memory;
  ir::Bits bits = 0;
  Initialised* initialised = nullptr;  ///< Null if all of `memory` is, and is to stay so.
  std::uint64_t start = 0;             ///< The kernel sees `memory` from here on.
  /// It stands for all of memory, from address 0. An access has to lie inside one of the launch's
  /// reachable buffers, whatever its indices are.
  bool by_address = false;
};

/// Throws `unsupported` for the first instruction that `run` cannot carry out.
void require_runnable(const ir::Module& module);

/// Runs every workgroup in turn. Throws `kernel_fault`, with the thread and the line, for an access
/// that is out of bounds or misaligned, a data race, the use of an uninitialised value, a
/// barrier that only some threads reach, and `fail`.
///
/// The `bits` of each of `reachable` are the address at which the kernel sees it. None overlap.
void run(const ir::Module& module, const ir::Size3& groups, std::span<const Argument> arguments,
         std::span<const Argument> reachable = {});

}  // namespace wavekiln::interp
