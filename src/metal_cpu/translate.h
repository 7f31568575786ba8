// From the Metal Shading Language to what clang compiles with the library in stdlib/.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "lockstep/program.h"

namespace wavekiln::metal_cpu {

inline constexpr std::size_t table_entries = 31;

/// What a kernel's entry is given.
struct Arguments {
  std::array<std::uint64_t, 3> grid_threads{};
  std::array<std::uint64_t, 3> group_threads{};  ///< As dispatched, though a group be cut short.
  std::array<void*, 2 * table_entries> addresses{};  ///< In the order of `Kernel::bindings`.
};

enum class Space { device, constant, threadgroup };

/// A parameter that is a pointer or a reference.
struct Binding {
  std::string name;
  Space space = Space::device;
  std::uint64_t index = 0;
  std::uint64_t element_bytes = 0;
  std::uint64_t alignment = 0;
};

struct Kernel {
  std::string name;
  std::vector<Binding> bindings;
  std::uint64_t max_threads = 0;  ///< 0 unless an attribute limits them.

  [[nodiscard]] std::string entry() const { return "wavekiln_run_" + name; }
};

struct Translation {
  std::string source;
  std::vector<Kernel> kernels;  ///< Their numbers are left to `reflect`.
};

/// Throws `compile_failed` with a line, for what Metal forbids but clang would take, and for what
/// is beyond this library.
Translation translate(std::string_view source);

/// Keeps the kernels that the preprocessor did, and asks the compiled program for the numbers that
/// only a compiler knows. Throws `compile_failed` for an index that is taken or out of range.
std::vector<Kernel> reflect(lockstep::Program& program, std::vector<Kernel> kernels);

}  // namespace wavekiln::metal_cpu
